resource "aws_security_group" "g" {
  description = "imported"
  tags        = { Name = "import" }
  ingress {
    description = "ssh"
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["10.1.0.0/16"]
  }
}
