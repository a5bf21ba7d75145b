{{- if not .Values.rbacOnly }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
{{- $account := printf "%s-metrics" (include "countersign.name" $) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "countersign.metadata" (dict "root" $ "labels" .labels) }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "countersign.selector" $ | nindent 6 }}
      app.kubernetes.io/component: web
  endpoints:
    - port: web
      path: /metrics
      interval: {{ .interval }}
      authorization:
        credentials: {{ .tokenFrom | default (dict "name" (print $account "-token") "key" "token") | toJson }}
{{- /* Not Prometheus's own token, which can do much more, and would travel here in clear. */}}
{{- if not .tokenFrom }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "countersign.metadata" (dict "root" $ "name" $account) }}
automountServiceAccountToken: false
{{- include "countersign.tokenSecret" (dict "root" $ "account" $account) }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" $account "namespace" $.Release.Namespace) }}
{{- $rules := "- nonResourceURLs: [/metrics]\n  verbs: [get]" }}
{{- include "countersign.grant" (dict "root" $ "suffix" "-metrics" "namespace" "" "rules" $rules "subjects" $subjects) }}
{{- end }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "countersign.metadata" (dict "root" $ "labels" .labels) }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "countersign.metadata" (dict "root" $ "suffix" "-dashboard" "labels" .labels "annotations" .annotations) }}
data:
  countersign.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
{{- end }}
