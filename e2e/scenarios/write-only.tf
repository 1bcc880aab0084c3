variable "turn" { default = 1 }
variable "secret" {
  default   = "s3cr3t"
  sensitive = true
}
resource "aws_ssm_parameter" "p" {
  name             = "/write-only"
  type             = "SecureString"
  description      = "turn ${var.turn}"
  value_wo         = "secret-${var.turn}"
  value_wo_version = var.turn
}
resource "aws_security_group" "g" {
  name_prefix = "s"
  tags        = { Name = "write-only" }
  ingress {
    description = var.secret
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["10.${var.turn}.0.0/16"]
  }
}
