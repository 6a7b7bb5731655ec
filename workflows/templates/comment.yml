# Carries out the commands in comments on pull requests. It runs only the default branch's code.
name: [[quote (title .Name)]]

on:
  issue_comment:
    types: [created, edited]

permissions: {}

# No concurrency group: one holds a single pending run, and would drop commands. A reaction is the lock instead.
jobs:
  comment:
    name: comment
    if: >-
      github.event.issue.pull_request
      && github.event.comment.user.type != 'Bot' && github.event.sender.type != 'Bot'
      && contains(github.event.comment.body, '/')
    [[template "runner" .]]
    [[- template "app environment" .]]
    timeout-minutes: 20 # without a release, the binary is compiled first
    permissions:
      contents: read
      [[- if not .Workflows.App.Used]]
      issues: write # creating a label that the repository lacks; reading the pause
      actions: write # re-run, cancel, dispatch
      pull-requests: write # labels, reactions, replies
      [[- end]]
      [[- template "packages" .]]
    steps:
      [[- template "begin"]]
      [[- if .Workflows.App.Used]]
      - [[template "app token" .]]
          permission-actions: write
          permission-contents: read
          permission-issues: write
          permission-pull-requests: write
      - [[template "app login" .]]
      [[- end]]
      - name: Carry out the commands
        [[template "action" .]]
          [[.Input "command"]]: comment
          [[template "app or workflow token" .]]
      [[- template "end" .]]
