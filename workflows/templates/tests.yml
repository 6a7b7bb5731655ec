# Runs named tests of a pull request's commit, for /rerun-test. It gets no secrets and no write token.
name: [[quote (title .Name)]]
run-name: [[quote testsTitle]]

on:
  workflow_dispatch:
    inputs:
      pull-request:
        description: The pull request's number
        type: string
        required: true
      commit:
        description: Its head commit, in full
        type: string
        required: true
      pipeline:
        description: The pipeline whose settings apply
        type: string
        required: true
      tests:
        description: Paths, file names, globs or file::Class.test, with spaces between them
        type: string
        required: true
      request:
        description: A word by which to find this run
        type: string
        default: manual

permissions: {}
[[if .Workflows.ForkTests]]
# A dispatched run could otherwise write the default branch's cache.
cache-mode: read
[[else]]
# A dispatched run can write the default branch's cache, so the gate refuses forks. See workflows.fork-tests.
[[end]]
[[template "jobs" .]]
