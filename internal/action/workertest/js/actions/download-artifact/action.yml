name: download-artifact
description: Stands in for actions/download-artifact, within one run.
inputs:
  name: {}
  pattern: {}
  path: {}
  merge-multiple: {default: "false"}
runs: {using: node20, main: index.js}
