variable "keys" {
  type      = map(string)
  sensitive = true
}

variable "password" {
  sensitive = true
}

resource "vault_mount" "kv" {
  path = "kv"
  type = "kv"
}

resource "vault_generic_secret" "literal" {
  path      = "${vault_mount.kv.path}/literal"
  data_json = jsonencode({ token = var.keys.api_v2 })
}

resource "vault_generic_secret" "unchanged" {
  path      = "${vault_mount.kv.path}/unchanged"
  data_json = jsonencode({ token = var.keys.webhook })
}

resource "null_resource" "nested" {
  triggers = { user = "app-2", password = var.password }
}

resource "local_sensitive_file" "key" {
  filename = "key.pem"
  content  = var.keys.signing_v2
}

output "dsn" {
  sensitive = true
  value     = "postgres://app:${var.password}@db.example.com/app"
}
