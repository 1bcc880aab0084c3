variable "port" { default = 80 }
variable "n" { default = 2 }
variable "sticky" { default = 60 }
resource "aws_vpc" "v" { cidr_block = "10.1.0.0/16" }
resource "aws_subnet" "s" {
  count             = 2
  vpc_id            = aws_vpc.v.id
  cidr_block        = "10.1.${count.index}.0/24"
  availability_zone = "us-east-1${["a", "b"][count.index]}"
}
resource "aws_lb" "l" { subnets = aws_subnet.s[*].id }
resource "aws_lb_target_group" "t" {
  count       = var.n
  name_prefix = "t${count.index}"
  port        = 80
  protocol    = "HTTP"
  vpc_id      = aws_vpc.v.id
  lifecycle { create_before_destroy = true }
}
resource "aws_lb_listener" "l" {
  load_balancer_arn = aws_lb.l.arn
  port              = var.port
  default_action {
    type = "forward"
    forward {
      dynamic "target_group" {
        for_each = aws_lb_target_group.t
        content {
          arn    = target_group.value.arn
          weight = [100, 0, 5][target_group.key]
        }
      }
      stickiness {
        enabled  = true
        duration = var.sticky
      }
    }
  }
}
