#!/usr/bin/env bash
# Makes what all tests share: the bundled parser and actions, the files of a runner, and an image.
set -euo pipefail
tools=$1 scratch=$2
cd "$(dirname "$0")/../js"

NODE_PATH=$tools/node_modules "$tools/node_modules/.bin/esbuild" parser.mjs actions/*/index.mjs --outdir="$scratch" \
  --bundle --minify --keep-names --platform=node --conditions=import --log-level=error \
  --define:import.meta.url=bundleURL --banner:js='const bundleURL = require("node:url").pathToFileURL(__filename).href;'
cp --parents actions/*/action.yml hook.js "$scratch"
cp ../scripts/enter-pod.sh "$scratch"

# Hard links where the file system allows them.
place() { cp -al "$@" 2>/dev/null || cp -a --remove-destination "$@"; }

# The runner calls it node20, and knows no newer name. With its libraries beside it, it also starts in a container.
node=$scratch/runner/externals/node20
mkdir -p "$node/bin" "$node/lib"
place "$tools/runner/lib/actions-runner/bin" "$scratch/runner"
place "$tools/node/bin/node" "$node/bin"
place "$tools"/node/lib/*.so* "$node/lib"

# Every container and pod starts from this tree, with the machine's own /usr mounted into it.
mkdir -p "$scratch"/image/{__e,etc/alternatives,root,tmp,usr}
cd "$scratch/image"
chmod 1777 tmp
for name in bin sbin lib lib64; do
  ln -s "usr/$name" "$name"
done
echo 'root:x:0:0:root:/root:/bin/bash' >etc/passwd
echo '127.0.0.1 localhost' >etc/hosts
echo 'ID=linux' >etc/os-release
