resource "aws_cloudfront_distribution" "d" {
  comment             = "perpetual"
  enabled             = true
  wait_for_deployment = false
  origin {
    origin_id   = "site"
    domain_name = "site.s3.us-east-1.amazonaws.com"
    s3_origin_config { origin_access_identity = "" }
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
