variable "elements" { type = map(object({ name = string, target = string, weight = number })) }
variable "fault" { default = null }

# With `late`, the names and targets are unknown in the plan.
variable "late" { default = null }
resource "terraform_data" "late" {
  input            = ""
  triggers_replace = var.late
}

locals {
  elements = {
    for key, element in var.elements : key => merge(element, {
      name   = "${element.name}${terraform_data.late.output}"
      target = "${element.target}${terraform_data.late.output}"
    })
  }
}

provider "depot" { folder = "cloud" }

resource "depot_site" "main" {
  name   = "main"
  fault  = var.fault
  token  = "s3cr3t"
  set    = values(local.elements)
  list   = values(local.elements)
  map    = { for key, element in var.elements : element.name => local.elements[key] }
  single = local.elements["b"]
  extra  = { replicas = 1, ratio = 0.1, mixed = ["x", 0.25], target = local.elements["b"].target }
  dynamic "set_block" {
    for_each = local.elements
    content {
      name   = set_block.value.name
      target = set_block.value.target
      weight = set_block.value.weight
    }
  }
  dynamic "list_block" {
    for_each = local.elements
    content {
      name   = list_block.value.name
      target = list_block.value.target
      weight = list_block.value.weight
    }
  }
}
