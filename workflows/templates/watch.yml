# Re-dispatches what the runners lost, carries out remembered commands, and keeps the CI States comments.
name: [[quote (title .Name)]]

on:
  # Only the default branch's code runs here, and what it reads of a pull request's run is treated as data.
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [[quote .Watched]]
    types: [completed]
  # An attempt that the workflow token started may end without an event.
  schedule:
    - cron: "3-59/10 * * * *"
  workflow_dispatch:

permissions: {}

# One at a time. A waiting run that a newer one replaces loses nothing, since each looks at the whole repository.
concurrency:
  group: shardline-watch

jobs:
  watch:
    name: watch
    [[template "runner" .]]
    timeout-minutes: 30
    permissions:
      actions: write # re-run and cancel
      checks: read # why a job ended
      contents: read
      issues: read # the repository's latest comments
      pull-requests: write # comments and reactions
      [[- template "packages" .]]
    steps:
      [[- template "begin"]]
      - name: Watch
        [[template "action" .]]
          [[.Input "command"]]: watch
          [[template "token" .]]
      [[- template "end" .]]
