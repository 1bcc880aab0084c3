provider "aws" {
  alias                       = "west"
  region                      = "eu-west-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
resource "aws_cloudwatch_log_group" "east" { name = "in-east" }
resource "aws_cloudwatch_log_group" "west" {
  provider = aws.west
  name     = "in-west"
}
