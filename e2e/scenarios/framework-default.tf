variable "special" {
  type    = bool
  default = null
}
resource "random_string" "s" {
  length  = 8
  special = var.special
}
resource "aws_cloudwatch_log_group" "witness" { name = "special-${random_string.s.special}" }
