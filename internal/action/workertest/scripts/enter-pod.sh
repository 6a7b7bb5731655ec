#!/usr/bin/env bash
# Runs a command in a pod of js/hook.js: enter-pod.sh ROOT EXTERNALS COMMAND...
set -euo pipefail

enter() {
  local root=$1 externals=$2 folder
  shift 2
  mount --bind -o ro "$externals" "$root/__e"
  for folder in /usr /etc/alternatives; do
    mount --bind -o ro "$folder" "$root$folder"
  done
  for folder in /dev /proc $WORKERTEST_MOUNTS; do
    [[ -d $root$folder ]] || mkdir -p "$root$folder"
    mount --rbind "$folder" "$root$folder"
  done
  exec unshare --root "$root" "$@"
}
export -f enter

# When the hook has gone, the output is thrown away, so that no broken pipe ends the command.
unshare --mount bash -ec 'enter "$@"' bash "$@" 2>&1 | { cat || cat >/dev/null; }
