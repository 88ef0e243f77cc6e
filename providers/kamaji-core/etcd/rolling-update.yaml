# The chart has no readiness probe, so an update would stop the next member before the last one has rejoined.
# No member is ready without a quorum, so they have to start together.
- {op: add, path: /spec/podManagementPolicy, value: Parallel}
- op: add
  path: /spec/template/spec/containers/0/readinessProbe
  value:
    httpGet: {path: /readyz, port: metrics}
    periodSeconds: 5
    timeoutSeconds: 5
