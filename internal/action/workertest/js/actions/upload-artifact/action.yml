name: upload-artifact
description: Stands in for actions/upload-artifact.
inputs:
  name: {default: artifact}
  path: {}
  if-no-files-found: {default: warn}
  retention-days: {}
  compression-level: {}
  overwrite: {default: "false"}
  include-hidden-files: {default: "false"}
runs: {using: node20, main: index.js}
