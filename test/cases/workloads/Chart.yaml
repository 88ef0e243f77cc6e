apiVersion: v2
name: workloads
version: 0.1.0
description: Every kind of workload must wait for the pre-hooks, and none may start if one fails. Each pod appends its name to one file on the node.
