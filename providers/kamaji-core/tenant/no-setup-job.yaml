# The chart's Job turns on etcd's roles, which keep tenants apart. This etcd has one tenant, and admits only
# certificates from its own CA.
$patch: delete
apiVersion: v1
kind: Any
metadata:
  name: any
