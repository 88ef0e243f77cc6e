apiVersion: v2
name: kamaji-kubevirt
description: A Cluster API cluster with a control plane hosted by Kamaji and KubeVirt machines as workers.
type: application
version: 0.1.0
