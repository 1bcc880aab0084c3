variable "https" { default = 443 }
variable "extra" {
  type    = list(string)
  default = []
}
variable "about" { default = "web" }
resource "aws_security_group" "g" {
  name_prefix = "web"
  description = var.about
  tags        = { Name = "web" }
  dynamic "ingress" {
    for_each = merge({ ssh = 22, https = var.https }, { for p in var.extra : "p${p}" => p })
    content {
      description = ingress.key
      from_port   = ingress.value
      to_port     = ingress.value
      protocol    = "tcp"
      cidr_blocks = [ingress.key == "ssh" ? "10.1.0.0/16" : "0.0.0.0/0"]
    }
  }
}
