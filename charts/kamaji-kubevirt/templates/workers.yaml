{{- $name := printf "%s-md-0" .Release.Name }}
{{- $defaultDisk := printf "quay.io/capk/ubuntu-2404-container-disk:%s" .Values.kubernetesVersion }}
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: {{ $name }}
  {{- include "cluster.metadata" . | nindent 2 }}
spec:
  clusterName: {{ quote .Release.Name }}
  replicas: {{ .Values.workers.replicas }}
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: {{ $name }}
      cluster.x-k8s.io/cluster-name: {{ quote .Release.Name }}
  template:
    metadata:
      labels:
        cluster.x-k8s.io/deployment-name: {{ $name }}
        cluster.x-k8s.io/cluster-name: {{ quote .Release.Name }}
    spec:
      clusterName: {{ quote .Release.Name }}
      version: {{ quote .Values.kubernetesVersion }}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: {{ $name }}
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KubevirtMachineTemplate
        name: {{ $name }}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: {{ $name }}
  {{- include "cluster.metadata" . | nindent 2 }}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          imagePullPolicy: IfNotPresent
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtMachineTemplate
metadata:
  name: {{ $name }}
  {{- include "cluster.metadata" . | nindent 2 }}
spec:
  template:
    spec:
      virtualMachineBootstrapCheck:
        # The KubeVirt provider makes no SSH keys for a cluster that Kamaji manages.
        checkStrategy: none
      virtualMachineTemplate:
        metadata:
          namespace: {{ quote .Release.Namespace }}
        spec:
          runStrategy: Always
          template:
            spec:
              # Leaves an eviction to the KubeVirt provider, which drains the tenant's node first.
              evictionStrategy: External
              domain:
                cpu:
                  cores: {{ .Values.workers.cores }}
                memory:
                  guest: {{ quote .Values.workers.memory }}
                devices:
                  networkInterfaceMultiqueue: true
                  disks:
                    - name: root
                      disk: {bus: virtio}
              volumes:
                - name: root
                  containerDisk:
                    image: {{ .Values.workers.containerDisk | default $defaultDisk | quote }}
