{{- if .Values.cluster.enabled }}
{{- range $role := list "viewer" "approver" "operator" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "countersign.metadata" (dict "root" $ "suffix" (print "-" $role) "namespace" "") }}
rules:
  {{- if eq $role "operator" }}
  - nonResourceURLs: [/metrics]
    verbs: [get]
  {{- else }}
  - apiGroups: [infra.contrib.fluxcd.io]
    resources: [terraforms]
    verbs: [get{{ if eq $role "approver" }}, approve{{ end }}]
  - apiGroups: [app.terraform.io]
    resources: [workspaces]
    verbs: [get]
  {{- end }}

{{- /* One binding for each namespace, so that no name depends on the order of the list. */}}
{{- $byNamespace := dict }}
{{- range get $.Values.access (print $role "s") }}
  {{- $subjects := list }}
  {{- range $kind, $names := dict "Group" .groups "User" .users }}
    {{- range $names }}
      {{- $subjects = append $subjects (dict "apiGroup" "rbac.authorization.k8s.io" "kind" $kind "name" .) }}
    {{- end }}
  {{- end }}
  {{- range .serviceAccounts }}
    {{- $subjects = append $subjects (dict "kind" "ServiceAccount" "namespace" (dir .) "name" (base .)) }}
  {{- end }}
  {{- if not $subjects }}
    {{- fail (printf "An entry of access.%ss names nobody. Give it groups, users or serviceAccounts." $role) }}
  {{- end }}
  {{- range .namespaces | default (list "") }}
    {{- $_ := set $byNamespace . (concat (get $byNamespace . | default list) $subjects | uniq) }}
  {{- end }}
{{- end }}
{{- range $namespace, $subjects := $byNamespace }}
{{- include "countersign.binding" (dict "root" $ "suffix" (printf "-%ss" $role) "namespace" $namespace "subjects" $subjects "roleKind" "ClusterRole" "roleSuffix" (print "-" $role)) }}
{{- end }}
{{- end }}
{{- else if or .Values.access.viewers .Values.access.approvers .Values.access.operators }}
{{- fail "Rights are asked for in a stack's own cluster, and cluster.enabled is false. Set `access` in the rbacOnly release of each cluster." }}
{{- end }}
