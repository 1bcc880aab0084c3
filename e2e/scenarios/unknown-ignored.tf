variable "turn" { default = 1 }
resource "terraform_data" "text" {
  input            = "turn ${var.turn}"
  triggers_replace = var.turn
}
resource "aws_security_group" "g" {
  tags = { Name = "unknown-ignored" }
  ingress {
    description = terraform_data.text.output
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["10.1.0.0/16"]
  }
}
