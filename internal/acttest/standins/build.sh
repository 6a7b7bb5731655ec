#!/usr/bin/env bash
# Bundles the stand-ins for the artifact actions into the user's cache, where the tests under act look for them.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
target=${XDG_CACHE_HOME:-$HOME/.cache}/shardline-standins
sources=$(cat "$source"/{package.json,upload.js,download.js,build.sh} | cksum)
[[ $(cat "$target/sources" 2>/dev/null) != "$sources" ]] || exit 0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$source"/{package.json,upload.js,download.js} "$scratch"
cd "$scratch"
npm install --silent --no-audit --no-fund
for action in upload download; do
  npx esbuild "$action.js" --bundle --minify --keep-names --platform=node --log-level=error --outfile="$target/$action-artifact/index.js"
  printf 'name: %s\ndescription: stand-in\nruns: {using: node20, main: index.js}\n' "$action" >"$target/$action-artifact/action.yml"
done
echo "$sources" >"$target/sources"
