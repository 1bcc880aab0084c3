variable "ids" {
  type    = list(string)
  default = ["logs", "tmp"]
}
resource "aws_s3_bucket" "b" { bucket = "lifecycle" }
resource "aws_s3_bucket_lifecycle_configuration" "l" {
  bucket = aws_s3_bucket.b.bucket
  dynamic "rule" {
    for_each = var.ids
    content {
      id     = rule.value
      status = "Enabled"
      filter { prefix = "${rule.value}/" }
      expiration { days = { logs = 30, tmp = 7, new = 1 }[rule.value] }
    }
  }
}
