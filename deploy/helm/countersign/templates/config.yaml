{{- if not .Values.rbacOnly }}
apiVersion: v1
kind: ConfigMap
{{ include "countersign.metadata" (dict "root" .) }}
data:
  countersign.yaml: |
    {{- include "countersign.config" . | nindent 4 }}
{{- end }}
