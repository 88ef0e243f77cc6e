# cert-manager would give the CA a new key at renewal, and every certificate in use would stop verifying.
- {op: add, path: /spec/privateKey/rotationPolicy, value: Never}
