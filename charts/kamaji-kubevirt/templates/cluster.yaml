apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: {{ quote .Release.Name }}
  {{- include "cluster.metadata" . | nindent 2 }}
spec:
  clusterNetwork:
    serviceDomain: cluster.local
    pods:
      cidrBlocks: [{{ quote .Values.podCIDR }}]
    services:
      cidrBlocks: [{{ quote .Values.serviceCIDR }}]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KamajiControlPlane
    name: {{ quote .Release.Name }}
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: KubevirtCluster
    name: {{ quote .Release.Name }}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtCluster
metadata:
  name: {{ quote .Release.Name }}
  {{- include "cluster.metadata" . | nindent 2 }}
  annotations:
    # Without it the KubeVirt provider makes an endpoint of its own, for control-plane machines that never come.
    cluster.x-k8s.io/managed-by: kamaji
