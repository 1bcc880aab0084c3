variable "turn" { default = 1 }
resource "terraform_data" "id" {
  for_each         = toset(["site", "other"])
  input            = each.key
  triggers_replace = var.turn
}
resource "aws_cloudfront_distribution" "d" {
  comment             = "unknown-key"
  enabled             = true
  wait_for_deployment = false
  dynamic "origin" {
    for_each = terraform_data.id
    content {
      origin_id                = origin.value.output
      domain_name              = "${origin.value.output}.s3.us-east-1.amazonaws.com"
      origin_path              = "/v1"
      origin_access_control_id = "E2QWRUHAPOMQZL"
    }
  }
  default_cache_behavior {
    target_origin_id       = "site"
    allowed_methods        = ["GET", "HEAD"]
    cached_methods         = ["GET", "HEAD"]
    viewer_protocol_policy = "redirect-to-https"
    cache_policy_id        = "658327ea-f89d-4fab-a63d-7e88639e58f6"
  }
  restrictions {
    geo_restriction { restriction_type = "none" }
  }
  viewer_certificate { cloudfront_default_certificate = true }
}
