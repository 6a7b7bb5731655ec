name: create-github-app-token
description: Stands in for actions/create-github-app-token. Any id and key will do.
inputs:
  app-id: {}
  client-id: {}
  private-key: {}
  permission-actions: {}
  permission-checks: {}
  permission-contents: {}
  permission-issues: {}
  permission-metadata: {}
  permission-pull-requests: {}
runs: {using: node20, main: index.js}
