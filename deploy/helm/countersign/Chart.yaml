apiVersion: v2
name: countersign
description: Review OpenTofu and Terraform plans from tofu-controller in the browser, and approve them through Git
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [opentofu, terraform, tofu-controller, flux, argo-cd]
annotations:
  licenses: Apache-2.0
