variable "a" { default = "192.0.2.1" }
resource "aws_route53_zone" "z" { name = "example.test" }
resource "aws_route53_records_exclusive" "r" {
  zone_id = aws_route53_zone.z.zone_id
  dynamic "resource_record_set" {
    for_each = { a = var.a, b = "192.0.2.2" }
    content {
      name = "${resource_record_set.key}.example.test"
      type = "A"
      ttl  = 300
      resource_records { value = resource_record_set.value }
    }
  }
}
