apiVersion: v1
kind: Secret
metadata:
  name: {{ include "datastore.secretName" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  annotations:
    # Kamaji needs it for as long as a tenant uses the DataStore, even to delete that tenant.
    helm.sh/resource-policy: keep
data:
  username: {{ .Values.username | b64enc | quote }}
  password: {{ .Values.password | b64enc | quote }}
  ca.crt: {{ quote .Values.tls.caData }}
  ca.key: {{ quote .Values.tls.caKeyData }}
  tls.crt: {{ quote .Values.tls.certData }}
  tls.key: {{ quote .Values.tls.keyData }}
