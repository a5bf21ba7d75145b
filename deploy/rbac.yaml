# Countersign's own account, which only reads, and the two roles to bind to people. See docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: countersign
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: countersign
  namespace: countersign
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: countersign
rules:
  - apiGroups: [infra.contrib.fluxcd.io]
    resources: [terraforms]
    verbs: [get, list, watch]
  # Plans as text. For `readSecrets: true`, add `secrets`.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
  # Who applies a stack, and from where.
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets, helmcharts]
    verbs: [list, watch]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [list, watch]
  # What else reads a source, which must then not be held.
  - apiGroups: [image.toolkit.fluxcd.io]
    resources: [imageupdateautomations]
    verbs: [list, watch]
  - apiGroups: [source.extensions.fluxcd.io]
    resources: [artifactgenerators]
    verbs: [list, watch]
  # Stacks that HashiCorp's operator runs, where it is installed.
  - apiGroups: [app.terraform.io]
    resources: [workspaces]
    verbs: [list, watch]
  # Optional: which stacks a role names. Without it, a list costs a review for each stack outside the reader's namespaces.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles]
    verbs: [list, watch]
  # Questions that the API server answers and doesn't store.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: countersign
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: countersign
subjects:
  - kind: ServiceAccount
    name: countersign
    namespace: countersign
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: countersign-viewer
rules:
  - apiGroups: [infra.contrib.fluxcd.io]
    resources: [terraforms]
    verbs: [get]
  - apiGroups: [app.terraform.io]
    resources: [workspaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: countersign-approver
rules:
  - apiGroups: [infra.contrib.fluxcd.io]
    resources: [terraforms]
    verbs: [get, approve]
  - apiGroups: [app.terraform.io]
    resources: [workspaces]
    verbs: [get]
