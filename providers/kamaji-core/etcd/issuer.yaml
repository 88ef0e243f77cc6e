# Signs etcd's CA. Kamaji's own self-signed Issuer would not do: it goes when the addon is deleted.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: kamaji-etcd-self-signed
spec:
  selfSigned: {}
