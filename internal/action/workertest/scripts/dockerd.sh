#!/usr/bin/env bash
# Runs a private Docker daemon, in mount and cgroup namespaces that the caller has made: dockerd.sh FOLDER IMAGE GROUP
# It prints "ready" once a container has run, and stops when its standard input ends.
set -euo pipefail
folder=$1 image=$2 group=$3
cgroup=shardline-test-$RANDOM$RANDOM
export DOCKER_HOST=unix://$folder/docker.sock DOCKER_CONFIG=$folder/client-settings

# The daemon and containerd write here whatever their settings.
for place in /run /opt; do
  mount -t tmpfs tmpfs $place
done

# Mounted anew, each hierarchy starts at the cgroup that the tests are in, so containers stay within its limits.
hierarchies=$(awk '$3 ~ /^cgroup2?$/ {print $2, $3, $4}' /proc/mounts)
mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r place type options; do
  mkdir -p "$place"
  mount -t "$type" -o "$options" cgroup "$place"
done <<<"$hierarchies"

printf '{"deprecated-key-path": "%s/key.json"}\n' "$folder" >"$folder/daemon.json"
[[ $(dockerd --version) == *' 20.'* ]] || echo '{}' >"$folder/daemon.json" # later ones write no key to /etc
dockerd --config-file "$folder/daemon.json" --host "$DOCKER_HOST" --group "$group" --data-root "$folder/data" \
  --storage-driver vfs --bridge none --iptables=false --ip-forward=false --ip-masq=false \
  --exec-opt native.cgroupdriver=cgroupfs --cgroup-parent "/$cgroup" >"$folder/log" 2>&1 &
daemon=$!

stop() {
  docker ps --all --quiet 2>/dev/null | xargs --no-run-if-empty docker rm --force >/dev/null || true
  kill "$daemon" 2>/dev/null && wait
  rmdir /sys/fs/cgroup/{*/,}"$cgroup" 2>/dev/null
}
trap stop EXIT

until docker version >/dev/null 2>&1; do
  kill -0 "$daemon" 2>/dev/null || { tail -n 5 "$folder/log" >&2 && exit 1; }
  sleep 0.2
done
tar -cC "$image" . | docker import - workertest >/dev/null
docker run --rm --network host --volume /usr:/usr:ro workertest /usr/bin/true
echo ready
cat >/dev/null
