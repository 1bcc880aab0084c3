variable "turn" { default = 1 }
variable "api" { default = "api.example.com" }
resource "terraform_data" "host" {
  input            = var.api
  triggers_replace = var.turn
}
resource "aws_cloudfront_distribution" "d" {
  comment             = "false-rejection"
  enabled             = true
  wait_for_deployment = false
  origin {
    origin_id                = "site"
    domain_name              = "site.s3.us-east-1.amazonaws.com"
    origin_path              = "/v1"
    origin_access_control_id = "E2QWRUHAPOMQZL"
  }
  dynamic "origin" {
    for_each = { alb = "alb.example.com", api = terraform_data.host.output }
    content {
      origin_id   = origin.key
      domain_name = origin.value
      custom_origin_config {
        http_port              = 80
        https_port             = 443
        origin_protocol_policy = "https-only"
        origin_ssl_protocols   = ["TLSv1.2"]
      }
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
