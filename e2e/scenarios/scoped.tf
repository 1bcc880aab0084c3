variable "about" { default = "ssh" }
resource "aws_security_group" "g" {
  for_each = toset(["a", "b"])
  tags     = { Name = each.key }
  ingress {
    description = var.about
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["10.1.0.0/16"]
  }
}
resource "aws_cloudwatch_log_group" "east" { name = "twin" }
resource "aws_cloudwatch_log_group" "west" {
  name   = "twin"
  region = "eu-west-1"
}
