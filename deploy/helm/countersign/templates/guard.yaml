{{- if and (not .Values.rbacOnly) .Values.guard.enabled }}
{{- $guard := .Values.guard }}
{{- $config := include "countersign.config" . | fromYaml }}
apiVersion: v1
kind: Service
{{ include "countersign.metadata" (dict "root" . "suffix" "-guard" "labels" (dict "app.kubernetes.io/component" "guard") "annotations" $guard.service.annotations) }}
spec:
  type: {{ $guard.service.type }}
  selector: {{- include "countersign.selector" . | nindent 4 }}
  ports:
    # Plain TCP to any mesh or load balancer: the client's certificate must reach Countersign.
    - { name: guard, port: {{ int $guard.service.port }}, targetPort: guard, appProtocol: tcp }
{{- if $guard.certManager.enabled }}
{{- $names := list }}
{{- $addresses := list }}
{{- range values ($config.guard.clusterUrls | default dict) | sortAlpha | concat (list $config.guard.url) }}
  {{- $host := include "countersign.hostOf" . }}
  {{- if regexMatch `^[0-9.]+$|:` $host }}
    {{- $addresses = append $addresses $host }}
  {{- else }}
    {{- $names = append $names $host }}
  {{- end }}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "countersign.metadata" (dict "root" . "suffix" "-guard") }}
spec:
  secretName: {{ quote $guard.tlsSecret }}
  {{- with $names }}
  dnsNames: {{ uniq . | toJson }}
  {{- end }}
  {{- with $addresses }}
  ipAddresses: {{ uniq . | toJson }}
  {{- end }}
  usages: [digital signature, server auth]
  privateKey: { algorithm: ECDSA, rotationPolicy: Always }
  issuerRef: {{ toJson $guard.certManager.issuerRef }}
{{- if .Values.cluster.enabled }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "countersign.metadata" (dict "root" . "suffix" "-guard-client" "namespace" $guard.controllerNamespace) }}
spec:
  secretName: {{ quote $guard.certManager.clientSecret }}
  commonName: {{ quote .Values.cluster.name }}
  usages: [digital signature, client auth]
  privateKey: { algorithm: ECDSA, rotationPolicy: Always }
  issuerRef: {{ toJson $guard.certManager.issuerRef }}
{{- end }}
{{- end }}
{{- end }}
