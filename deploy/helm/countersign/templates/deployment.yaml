{{- if not .Values.rbacOnly }}
{{- $v := .Values }}
{{- $name := include "countersign.name" . }}
{{- $file := include "countersign.config" . }}
{{- $config := fromYaml $file }}
{{- $references := include "countersign.references" . | fromYaml }}
{{- $hasVolume := include "countersign.hasVolume" . }}
{{- $replicas := $v.maintenance | ternary 1 (int $v.replicas) }}
apiVersion: apps/v1
kind: Deployment
{{ include "countersign.metadata" (dict "root" . "annotations" $v.deploymentAnnotations) }}
spec:
  replicas: {{ $replicas }}
  strategy:
    {{- if or (not $config.database) $hasVolume $v.maintenance }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- end }}
  selector:
    matchLabels: {{- include "countersign.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "countersign.labels" . | fromYaml) $v.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "checksum/config" (sha256sum $file)) $v.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "countersign.account" . | quote }}
      automountServiceAccountToken: {{ $v.cluster.enabled }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ addf $config.shutdown.delaySeconds $config.shutdown.graceSeconds 10 | ceil | int }}
      securityContext: {{- toYaml $v.podSecurityContext | nindent 8 }}
      {{- with $v.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick $v "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and (gt $replicas 1) (not $v.topologySpreadConstraints) }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "countersign.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: countersign
          image: "{{ $v.image.repository }}{{ with $v.image.digest }}@{{ . }}{{ else }}:{{ $v.image.tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ $v.image.pullPolicy }}
          {{- if $v.maintenance }}
          command: [tini, --, sleep, infinity]
          {{- else }}
          args: [serve, --config, /config/countersign.yaml]
          # Ten minutes, as an upgrade may have a large database to migrate.
          startupProbe:
            httpGet: { path: /healthz, port: web }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: web }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: web }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          {{- end }}
          ports:
            - { name: web, containerPort: {{ int $config.listen.port }} }
            {{- if $v.guard.enabled }}
            - { name: guard, containerPort: {{ int $config.guard.listen.port }} }
            {{- end }}
          {{- $env := list }}
          {{- range list "HTTPS_PROXY" "HTTP_PROXY" }}
            {{- if $v.proxy.url }}
              {{- $env = append $env (dict "name" . "value" $v.proxy.url) }}
            {{- else if $v.proxy.urlFrom }}
              {{- $env = append $env (dict "name" . "valueFrom" (dict "secretKeyRef" $v.proxy.urlFrom)) }}
            {{- end }}
          {{- end }}
          {{- with $v.proxy.noProxy }}
            {{- $env = append $env (dict "name" "NO_PROXY" "value" (join "," .)) }}
          {{- end }}
          {{- with concat $env $v.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          resources: {{- toYaml $v.resources | nindent 12 }}
          securityContext: {{- toYaml $v.securityContext | nindent 12 }}
          # A wrong configuration then shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            {{- with concat $references.mounts $v.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ $name }} }
        - name: data
          {{- if $hasVolume }}
          persistentVolumeClaim: { claimName: {{ $v.persistence.existingClaim | default $name | quote }} }
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- with concat $references.volumes $v.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if gt $replicas 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "countersign.metadata" (dict "root" .) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "countersign.selector" . | nindent 6 }}
{{- end }}
{{- end }}
