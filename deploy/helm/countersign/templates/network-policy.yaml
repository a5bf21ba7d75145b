{{- if and (not .Values.rbacOnly) .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $guard := .Values.guard }}
{{- $config := include "countersign.config" . | fromYaml }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "countersign.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "countersign.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{ protocol: TCP, port: {{ int $config.listen.port }} }]
      {{- with $policy.webFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if $guard.enabled }}
    - ports: [{ protocol: TCP, port: {{ int $config.guard.listen.port }} }]
      {{- if $policy.guardFrom }}
      from: {{- toYaml $policy.guardFrom | nindent 8 }}
      {{- else if and (eq $guard.service.type "ClusterIP") (not .Values.config.guard.url) (not $config.guard.clusterUrls) }}
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: {{ quote $guard.controllerNamespace }} }
      {{- end }}
    {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{ protocol: UDP, port: 53 }, { protocol: TCP, port: 53 }]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
