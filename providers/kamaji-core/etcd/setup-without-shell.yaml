# Kubernetes' own kubectl image has no shell.
- op: replace
  path: /spec/template/spec/initContainers/0/command
  value: [kubectl, rollout, status, statefulset/kamaji-etcd, --timeout=300s]
