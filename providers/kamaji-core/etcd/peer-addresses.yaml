# Members must find each other before they are ready.
- {op: add, path: /spec/publishNotReadyAddresses, value: true}
