#!/usr/bin/env bash
# Creates the kind cluster for the root Tiltfile, or finishes creating it.
set -euo pipefail
cluster=${1:?usage: $0 CLUSTER}

# Cluster API's KubeVirt provider does not work with kind's own network plugin.
calico=https://raw.githubusercontent.com/projectcalico/calico/v3.29.1/manifests/calico.yaml

if grep -Fxq -- "$cluster" <<<"$(kind get clusters)"; then
  kind export kubeconfig --name "$cluster"
else
  kind create cluster --name "$cluster" --config - <<YAML
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
networking: {disableDefaultCNI: true}
YAML
fi
kubectl --context "kind-$cluster" apply --server-side --filename "$calico"
pkgctl wait --context "kind-$cluster" --timeout 10m --namespace kube-system \
  "node/$cluster-control-plane" daemonset/calico-node deployment/coredns
