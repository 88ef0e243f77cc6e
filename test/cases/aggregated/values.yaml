# The backend's certificate and key in PEM, and the certificate in base64.
tls: {certificate: "", key: "", caBundle: ""}
