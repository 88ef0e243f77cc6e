kubernetesVersion: ${KUBERNETES_VERSION}
controlPlane:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  serviceType: ${KAMAJI_TENANT_SERVICE_TYPE}
workers:
  replicas: ${WORKER_MACHINE_COUNT}
  cores: ${KUBEVIRT_WORKER_CORES}
  memory: ${KUBEVIRT_WORKER_MEMORY}
  containerDisk: ${KUBEVIRT_WORKER_IMAGE}:${KUBERNETES_VERSION}
