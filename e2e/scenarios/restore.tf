# Resources of the legacy SDK, each with a set in which `turn` edits one element and leaves another alone.
variable "turn" { default = 1 }

resource "aws_vpc" "v" { cidr_block = "10.1.0.0/16" }
resource "aws_internet_gateway" "g" { vpc_id = aws_vpc.v.id }

locals {
  networks = ["10.9.0.0/16", "10.${100 + var.turn}.0.0/16"]
}

resource "aws_security_group" "r" {
  name   = "restore"
  vpc_id = aws_vpc.v.id
  dynamic "ingress" {
    for_each = local.networks
    content {
      from_port   = 22 + ingress.key
      to_port     = 22 + ingress.key
      protocol    = "tcp"
      cidr_blocks = [ingress.value]
    }
  }
}

resource "aws_default_security_group" "r" {
  vpc_id = aws_vpc.v.id
  dynamic "egress" {
    for_each = local.networks
    content {
      from_port   = 443 + egress.key
      to_port     = 443 + egress.key
      protocol    = "tcp"
      cidr_blocks = [egress.value]
    }
  }
}

resource "aws_network_acl" "r" {
  vpc_id = aws_vpc.v.id
  dynamic "ingress" {
    for_each = local.networks
    content {
      rule_no    = 100 + ingress.key
      action     = "allow"
      from_port  = 22
      to_port    = 22
      protocol   = "6"
      cidr_block = ingress.value
    }
  }
}

resource "aws_default_network_acl" "r" {
  default_network_acl_id = aws_vpc.v.default_network_acl_id
  dynamic "egress" {
    for_each = local.networks
    content {
      rule_no    = 100 + egress.key
      action     = "allow"
      from_port  = 443
      to_port    = 443
      protocol   = "6"
      cidr_block = egress.value
    }
  }
}

resource "aws_route_table" "r" {
  vpc_id = aws_vpc.v.id
  dynamic "route" {
    for_each = local.networks
    content {
      cidr_block = route.value
      gateway_id = aws_internet_gateway.g.id
    }
  }
}

resource "aws_ec2_managed_prefix_list" "r" {
  name           = "restore"
  address_family = "IPv4"
  max_entries    = 5
  dynamic "entry" {
    for_each = local.networks
    content { cidr = entry.value }
  }
}

resource "aws_cloudfront_distribution" "r" {
  enabled             = true
  wait_for_deployment = false
  dynamic "origin" {
    for_each = { site = "site.example.com", api = "api${var.turn}.example.com" }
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

resource "aws_s3_bucket" "b" { bucket = "restore" }
resource "aws_s3_bucket_cors_configuration" "r" {
  bucket = aws_s3_bucket.b.bucket
  dynamic "cors_rule" {
    for_each = { GET = "https://site.example.com", PUT = "https://api${var.turn}.example.com" }
    content {
      allowed_methods = [cors_rule.key]
      allowed_origins = [cors_rule.value]
    }
  }
}

resource "aws_wafv2_rule_group" "r" {
  name     = "restore"
  scope    = "REGIONAL"
  capacity = 10
  dynamic "rule" {
    for_each = ["SE", var.turn == 1 ? "NO" : "DK"]
    content {
      name     = "rule${rule.key}"
      priority = rule.key
      action {
        block {
          custom_response { response_code = 403 }
        }
      }
      statement {
        geo_match_statement { country_codes = [rule.value] }
      }
      visibility_config {
        cloudwatch_metrics_enabled = false
        metric_name                = "rule${rule.key}"
        sampled_requests_enabled   = false
      }
    }
  }
  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "restore"
    sampled_requests_enabled   = false
  }
}

resource "aws_wafv2_web_acl" "r" {
  name  = "restore"
  scope = "REGIONAL"
  default_action {
    allow {}
  }
  dynamic "rule" {
    for_each = ["SE", var.turn == 1 ? "NO" : "DK"]
    content {
      name     = "rule${rule.key}"
      priority = rule.key
      action {
        block {
          custom_response { response_code = 403 }
        }
      }
      statement {
        geo_match_statement { country_codes = [rule.value] }
      }
      visibility_config {
        cloudwatch_metrics_enabled = false
        metric_name                = "rule${rule.key}"
        sampled_requests_enabled   = false
      }
    }
  }
  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "restore"
    sampled_requests_enabled   = false
  }
}

resource "aws_default_route_table" "r" {
  default_route_table_id = aws_vpc.v.default_route_table_id
  dynamic "route" {
    for_each = local.networks
    content {
      cidr_block = route.value
      gateway_id = aws_internet_gateway.g.id
    }
  }
}
