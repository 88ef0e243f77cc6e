# KubeVirt's operator, and the object that makes it deploy KubeVirt. See docs/dev-loop.md.
# The name "kubevirt" is taken by clusterctl's built-in infrastructure provider.
namespace: kubevirt
sources:
  - manifests:
      # The repository has only a template for this file.
      - https://github.com/kubevirt/kubevirt/releases/download/v1.9.0/kubevirt-operator.yaml
      - kubevirt.yaml

variables:
  KUBEVIRT_USE_EMULATION:
    default: false
    description: Emulate the processor on nodes without /dev/kvm. This is slow, and meant for development.
