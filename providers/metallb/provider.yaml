# MetalLB in layer 2 mode, with one address pool. See docs/dev-loop.md.
sources:
  - git: https://github.com/metallb/metallb
    ref: v0.16.1
    manifests: [config/manifests/metallb-native.yaml]
  - manifests: [pool.yaml]

variables:
  METALLB_ADDRESS_RANGE:
    description: Unused addresses on the nodes' network for LoadBalancer Services, as FIRST-LAST or a CIDR.
