apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: app
          image: cart:1.4
---
apiVersion: v1
kind: Secret
metadata:
  name: cart
  namespace: shop
stringData:
  password: example-one
