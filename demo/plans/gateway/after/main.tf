variable "signing_key" {
  sensitive = true
}

locals {
  # The inventory service writes this file.
  upstreams = toset(jsondecode(file(var.inventory)))
}

variable "inventory" {
  default = "upstreams.list"
}

resource "terraform_data" "route" {
  for_each = local.upstreams
  input    = { upstream = each.key, timeout_seconds = 10 }
}

resource "terraform_data" "signer" {
  triggers_replace = { key = var.signing_key, algorithm = "HS512" }
}
