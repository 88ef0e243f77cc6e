apiVersion: v2
name: kamaji-datastore
description: Registers an existing PostgreSQL, MySQL, NATS or etcd as a Kamaji DataStore.
type: application
version: 0.1.0
