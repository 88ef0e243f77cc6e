# The kubeadm bootstrap provider of Cluster API v1.14 reads a cluster's control plane before it lets a worker join.
# Its own role covers only KubeadmControlPlanes, and the Kamaji control-plane provider grants it nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kamaji-core-system-kubeadm-bootstrap
rules:
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kamajicontrolplanes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kamaji-core-system-kubeadm-bootstrap
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kamaji-core-system-kubeadm-bootstrap
subjects:
  # As a User, because clusterctl moves every ServiceAccount subject into this provider's namespace.
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager
