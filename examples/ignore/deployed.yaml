origins:
  - name: site
    path: /release-41
