{{- include "countersign.check" . }}
{{- $account := include "countersign.account" . }}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "countersign.metadata" (dict "root" . "name" $account "annotations" .Values.serviceAccount.annotations) }}
automountServiceAccountToken: false
{{- end }}
{{- if .Values.serviceAccount.longLivedToken }}
{{- include "countersign.tokenSecret" (dict "root" . "account" $account) }}
{{- end }}
