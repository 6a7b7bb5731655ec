# Does nothing but end, which starts [[quote (title "watch")]] with the write token that a fork's event lacks.
# Never make it a required check.
name: [[quote (title .Name)]]

on:
  pull_request:
    types: [labeled, ready_for_review, closed]

permissions: {}

jobs:
  wake:
    name: wake the watcher
    [[template "runner" .]]
    timeout-minutes: 5
    [[- if .Workflows.Container.Image]]
    permissions:
      [[- template "packages" .]]
    [[- end]]
    steps:
      - run: "true"
