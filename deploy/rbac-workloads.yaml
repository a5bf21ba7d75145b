# Optional: lets the graph show which workloads use a stack's outputs. Countersign keeps only names, but these rights
# cover pod templates, which can hold secrets in clear.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: countersign-workloads
rules:
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: countersign-workloads
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: countersign-workloads
subjects:
  - kind: ServiceAccount
    name: countersign
    namespace: countersign
