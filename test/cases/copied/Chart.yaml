apiVersion: v2
name: copied
version: 0.1.0
description: A generated certificate under keys and in places that cert-manager does not write to. Each must get it all the same.
