name: checkout
description: Stands in for actions/checkout. It fetches from the repository at $STANDIN_ORIGIN, as shallowly as the real one.
inputs:
  ref: {description: the commit}
  fetch-depth: {description: how many commits, default: "1"}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        git init --quiet
        git fetch --quiet --depth "$DEPTH" "file://$STANDIN_ORIGIN" "$REF"
        git checkout --quiet --force FETCH_HEAD
      env:
        REF: ${{ inputs.ref || github.sha }}
        DEPTH: ${{ inputs.fetch-depth }}
