# Optional: lets Countersign show a stack's events, whether a lock's holder still runs, and the runners' logs.
# RBAC can't narrow these rights to runner pods: they cover every pod's spec and log. To keep them to some namespaces,
# list those under the cluster's `namespaces`, and bind the role with a RoleBinding in each.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: countersign-runners
rules:
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: countersign-runners
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: countersign-runners
subjects:
  - kind: ServiceAccount
    name: countersign
    namespace: countersign
