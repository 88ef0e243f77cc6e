apiVersion: v2
name: aggregated
version: 0.1.0
description: An APIService, a webhook and grants in other namespaces. None may block an upgrade or a delete, or outlast one.
