{{- if not .Values.rbacOnly }}
{{- $config := include "countersign.config" . | fromYaml }}
apiVersion: v1
kind: Service
{{ include "countersign.metadata" (dict "root" . "labels" (dict "app.kubernetes.io/component" "web") "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "countersign.selector" . | nindent 4 }}
  ports:
    - { name: web, port: {{ int .Values.service.port }}, targetPort: web, appProtocol: http }
{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := include "countersign.hostOf" $config.url }}
{{- /* The event stream must not be buffered, and an approval can take three minutes to answer. */}}
{{- $nginx := dict "nginx.ingress.kubernetes.io/proxy-buffering" "off" "nginx.ingress.kubernetes.io/proxy-read-timeout" "180" }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "countersign.metadata" (dict "root" $ "annotations" (mergeOverwrite $nginx .annotations)) }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "countersign.name" $ }}
                port: { name: web }
{{- end }}
{{- end }}
{{- end }}
