# A remote component that is source code, as one from Git or from the project's own folder is.
name: cdn
runtime: yaml
components:
  Cdn:
    inputs:
      name: {type: string}
    resources:
      site:
        type: edge:index/site:Site
        properties:
          name: ${name}
          origins:
            - {originId: site, domainName: site.example.com, originPath: /v1}
            - {originId: api, domainName: api.example.com}
        options:
          ignoreChanges: ["origins[*].originPath"]
