{{- /* Kamaji's own default turns dashes into underscores, so cluster c in a-b would share the data of cluster b-c in a. */}}
{{- $tenant := printf "%s_%s" .Release.Namespace .Release.Name }}
apiVersion: controlplane.cluster.x-k8s.io/v1alpha2
kind: KamajiControlPlane
metadata:
  name: {{ quote .Release.Name }}
  {{- include "cluster.metadata" . | nindent 2 }}
spec:
  version: {{ quote .Values.kubernetesVersion }}
  replicas: {{ .Values.controlPlane.replicas }}
  dataStoreName: {{ quote .Values.controlPlane.dataStoreName }}
  dataStoreSchema: {{ quote $tenant }}
  dataStoreUsername: {{ quote $tenant }}
  network:
    serviceType: {{ quote .Values.controlPlane.serviceType }}
  addons:
    coreDNS: {}
    kubeProxy: {}
    # The API server runs outside the tenant's network, and reaches its webhooks and extension APIs through this tunnel.
    konnectivity: {}
