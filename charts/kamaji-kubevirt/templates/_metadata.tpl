{{/* The namespace and labels that every object has. */}}
{{- define "cluster.metadata" -}}
namespace: {{ quote .Release.Namespace }}
labels:
  cluster.x-k8s.io/cluster-name: {{ quote .Release.Name }}
{{- end }}
