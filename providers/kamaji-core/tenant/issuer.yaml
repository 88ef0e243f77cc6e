# Signs the CA of the tenant's own etcd.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: ${CLUSTER_NAME}-etcd-self-signed
spec:
  selfSigned: {}
