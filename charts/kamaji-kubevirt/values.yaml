# The release's name is the cluster's name.
kubernetesVersion: v1.32.1

# These must not overlap the management cluster's ranges: the machines live on its pod network.
podCIDR: 10.243.0.0/16
serviceCIDR: 10.95.0.0/16

controlPlane:
  replicas: 2
  dataStoreName: default
  # How the tenant's API server is exposed: LoadBalancer, or ClusterIP for use inside the management cluster only.
  serviceType: LoadBalancer

workers:
  replicas: 2
  cores: 2
  memory: 4Gi
  # An image with kubeadm and the kubelet. Empty means quay.io/capk/ubuntu-2404-container-disk at kubernetesVersion.
  containerDisk: ""
