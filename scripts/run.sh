#!/usr/bin/env bash
# The whole Action: obtains the binary, and runs the command that the INPUT_* variables describe.
# A workflow that keeps a copy of the Action runs this file itself, since a job on Kubernetes may find no local action.
set -euo pipefail

action=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/install.sh
source "$action/scripts/install.sh"
# Kubernetes' container hook fills /github/workflow only in a pod that has volumes. The runner's own copy is always there.
[[ -e ${GITHUB_EVENT_PATH:-} ]] || export GITHUB_EVENT_PATH=$RUNNER_TEMP/_github_workflow/event.json
# Without exec, the signals of a cancel would stop at the shell.
exec "$binary" action
