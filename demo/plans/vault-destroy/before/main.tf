variable "billing_password" {
  sensitive = true
}

resource "vault_mount" "transit" {
  path = "payments-transit"
  type = "transit"
}

resource "vault_mount" "legacy" {
  path        = "legacy-kv"
  type        = "kv"
  description = "Credentials of the billing system"
}

resource "vault_generic_secret" "billing_db" {
  path      = "${vault_mount.legacy.path}/billing/db"
  data_json = jsonencode({ user = "billing", password = var.billing_password })
}
