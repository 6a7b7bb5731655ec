name: checkout
description: Stands in for actions/checkout.
inputs:
  repository: {default: "${{ github.repository }}"}
  ref: {}
  token: {default: "${{ github.token }}"}
  path: {}
  clean: {default: "true"}
  fetch-depth: {default: "1"}
  persist-credentials: {default: "true"}
  sparse-checkout: {}
  sparse-checkout-cone-mode: {default: "true"}
runs: {using: node20, main: index.js}
