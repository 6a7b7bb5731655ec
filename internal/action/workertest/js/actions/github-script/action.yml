name: github-script
description: Stands in for actions/github-script. The script gets core, process and require, and no API client.
inputs:
  script: {}
  github-token: {default: "${{ github.token }}"}
  result-encoding: {default: json}
runs: {using: node20, main: index.js}
