origins:
  - name: api
    path: /v1
  - name: site
    path: /initial
