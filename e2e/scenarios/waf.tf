variable "window" { default = 300 }
variable "extra" {
  type    = list(string)
  default = []
}
resource "aws_wafv2_web_acl" "w" {
  name_prefix = "w"
  scope       = "REGIONAL"
  default_action {
    allow {}
  }
  dynamic "rule" {
    for_each = concat(["login", "all"], var.extra)
    content {
      name     = rule.value
      priority = rule.key
      action {
        block {}
      }
      statement {
        rate_based_statement {
          limit                 = 1000 * (rule.key + 1)
          aggregate_key_type    = "IP"
          evaluation_window_sec = rule.key == 0 ? var.window : 300
        }
      }
      visibility_config {
        cloudwatch_metrics_enabled = true
        metric_name                = rule.value
        sampled_requests_enabled   = true
      }
    }
  }
  visibility_config {
    cloudwatch_metrics_enabled = true
    metric_name                = "w"
    sampled_requests_enabled   = true
  }
}
