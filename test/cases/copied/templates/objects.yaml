{{- $ca := genCA "copied-ca" 365 }}
{{- $cert := genSignedCert "server" (list "127.0.0.1") (list "server.example.com") 30 $ca }}
apiVersion: v1
kind: Secret
metadata:
  name: server
data:
  server.pem: {{ $cert.Cert | b64enc }}
  server-key.pem: {{ $cert.Key | b64enc }}
  password: {{ randAlphaNum 12 | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: trust
data:
  "on": "$$ and ${ TEXT }"
  ca.pem: |
    {{- $ca.Cert | nindent 4 }}
