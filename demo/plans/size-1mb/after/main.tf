terraform {
  required_providers {
    grafana = { source = "grafana/grafana" }
  }
}

provider "grafana" {
  url = "https://grafana.example.com"
}

resource "grafana_dashboard" "tenant" {
  count       = 24
  config_json = replace(file("${path.module}/tenant.json"), "TENANT", "größe-東京-${count.index}")
}
