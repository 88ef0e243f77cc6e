apiVersion: batch/v1
kind: Job
metadata:
  name: gate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      {{- include "workloads.pod" (printf "echo gate says %[1]s; sleep 3; echo gate >>/log/order; exit %[1]s" .Values.exitCode) | nindent 6 }}
---
apiVersion: v1
kind: Pod
metadata:
  name: after-gate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: hook-succeeded
spec:
  restartPolicy: Never
  {{- include "workloads.pod" "echo after-gate >>/log/order" | nindent 2 }}
{{- range $kind := list "Deployment" "StatefulSet" "DaemonSet" }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata:
  name: {{ lower $kind }}
spec:
  selector:
    matchLabels: {app: {{ lower $kind }}}
  template:
    metadata:
      labels: {app: {{ lower $kind }}}
    spec:
      {{- include "workloads.pod" (printf "echo %s >>/log/order; sleep 3600" (lower $kind)) | nindent 6 }}
{{- end }}
---
# Helm renders this one differently for an upgrade.
apiVersion: v1
kind: ConfigMap
metadata:
  name: phase
data:
  phase: {{ .Release.IsUpgrade | ternary "upgrade" "install" }}
