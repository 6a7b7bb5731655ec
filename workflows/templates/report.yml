# Publishes the on-call report, as the job's summary and as a page in an artifact.
name: [[quote (title .Name)]]

on:
  schedule:
    - cron: "41 6 * * *"
  workflow_dispatch:
    inputs:
      since:
        description: The start of the period, such as 24h, 3d or 2026-03-02
        type: string
        default: 24h

permissions: {}

# One at a time, since all workflows share the token's rate limit.
concurrency:
  group: shardline-report

jobs:
  report:
    name: report
    runs-on: [[quote .Workflows.RunsOn]]
    timeout-minutes: 30
    permissions:
      actions: read # runs, jobs and artifacts
      checks: read # why a job ended
      contents: read
      pull-requests: read # whom a breakage blocks
    steps:
      [[- template "checkout action" .]]
      - name: Write the report
        [[template "action" .]]
          command: report
          args: --output "${{ runner.temp }}/shardline-report.html" --since "${{ inputs.since || '24h' }}"
      # A report that a rate limit cut short fails its step, and is still worth having.
      - name: Keep the page
        if: ${{ !cancelled() }}
        uses: [[upload]]
        with:
          name: shardline-report-${{ github.run_attempt }}
          path: ${{ runner.temp }}/shardline-report.html
          if-no-files-found: ignore
          retention-days: 30
