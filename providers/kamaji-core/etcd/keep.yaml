apiVersion: v1
kind: Any
metadata:
  name: any
  annotations:
    helm.sh/resource-policy: keep
