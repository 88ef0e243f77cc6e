{{- define "workloads.pod" -}}
terminationGracePeriodSeconds: 1
containers:
  - name: main
    image: nodelab.local/busybox:1
    args: [-c, {{ . | quote }}]
    volumeMounts: [{name: log, mountPath: /log}]
volumes:
  - name: log
    hostPath: {path: /var/lib/workloads, type: DirectoryOrCreate}
{{- end }}
