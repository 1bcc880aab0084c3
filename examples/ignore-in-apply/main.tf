terraform {
  required_providers {
    aws = {
      source  = "registry.terraform.io/hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

# run.sh supplies the endpoint, the region and dummy keys through the environment.
provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

# wanted.json is shaped like the resource, so the variable is named like the set.
variable "ingress" {
  description = "The rules of wanted.json, with the ignored fields as they are in AWS."
  type = list(object({
    description = string
    protocol    = string
    from_port   = number
    to_port     = number
    cidr_blocks = list(string)
  }))
}

resource "aws_security_group" "web" {
  name = "web"

  # ignore_changes cannot reach into the elements of a set: it takes all of `ingress` or none.
  dynamic "ingress" {
    for_each = var.ingress
    content {
      description = ingress.value.description
      protocol    = ingress.value.protocol
      from_port   = ingress.value.from_port
      to_port     = ingress.value.to_port
      cidr_blocks = ingress.value.cidr_blocks
    }
  }
}
