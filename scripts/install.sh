# shellcheck shell=bash
# Sourced by run.sh: finds, downloads or builds the binary of the Action in $action, and leaves its path in $binary.

: "${action:?}"

# The status is 2, or as with the binary 3 if the network may be at fault, which "shardline watch" re-dispatches.
fail() {
  echo "::error title=No shardline binary::${1//[$'\r\n']/ }"
  exit "${2:-2}"
}

platform() {
  local system machine
  system=$(uname -s | tr '[:upper:]' '[:lower:]')
  machine=$(uname -m)
  case $machine in
    x86_64) machine=amd64 ;;
    aarch64) machine=arm64 ;;
  esac
  echo "${system}_$machine"
}

digest() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# The checksums come with the Action, so its pinned commit also pins what a mirror may serve.
download() {
  local want file url
  read -r want file < <(grep "_$platform\$" "$release/checksums.txt") || fail "The release has no binary for $platform."
  [[ ! -f $1 || $(digest <"$1") != "$want" ]] || return 0
  url=${INPUT_MIRROR:-$(cat "$release/url")}
  url=${url%/}/$file
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 4 --connect-timeout 30 --max-time 600 --max-filesize 200000000 --output "$1" "$url"
  else
    wget --no-verbose --tries 5 --timeout 30 --output-document "$1" "$url"
  fi || return 1
  [[ $(digest <"$1") == "$want" ]] || fail "The download of $file does not have the release's checksum." 3
  chmod +x "$1"
}

# A copy inside another repository must not take on that repository's version, workspace or flags.
# Any Go since 1.21 fetches the toolchain that go.mod asks for, unless setup-go or an image has told it not to.
build() {
  [[ -f $action/go.mod ]] || fail "This copy of the Action has no go.mod. A .gitignore may have kept it out: add the copy with git add --force."
  echo "Building shardline for $1"
  (cd "$action" && CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-mod=readonly GOOS=${1%_*} GOARCH=${1#*_} \
    go build -trimpath -buildvcs=false -ldflags '-s -w' -o "$2" ./cmd/shardline) ||
    fail "Could not build shardline. That takes Go 1.21 or later, and a way to its module proxy. Pin a release, or set workflows.binary." 3
}

# A hosted runner may have Go only in its tool cache.
find_go() {
  local folder
  command -v go >/dev/null && return
  for folder in "${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}"/go/*/*/bin; do
    [[ ! -x $folder/go ]] || PATH=$folder:$PATH
  done
  command -v go >/dev/null
}

platform=$(platform)
release=$action/release
beside_plan=$(dirname "${INPUT_PLAN:-.}")
own=$RUNNER_TEMP/shardline-binary-${GITHUB_RUN_ID:-}-${GITHUB_RUN_ATTEMPT:-}-$UID
# SHARDLINE_BINARY comes from the runner, or from an earlier step of this job.
binary=${INPUT_BINARY:-${SHARDLINE_BINARY:-}}
built=${SHARDLINE_BUILT:-}

if [[ -n $binary ]]; then
  found=$(command -v -- "$binary") && [[ -x $found ]] || fail "$binary is no program on this runner."
  binary=$found
elif [[ $INPUT_COMMAND =~ ^(run|stop|teardown|leftovers|verdict|history)$ && -n ${INPUT_PLAN:-} && -f $beside_plan/shardline_$platform ]]; then
  # Only these commands execute an artifact: their jobs hold no write token.
  binary=$beside_plan/shardline_$platform
  chmod +x "$binary"
elif [[ -f $release/checksums.txt ]] && download "$own"; then
  binary=$own
elif find_go; then
  # Also for the release of a private repository, whose files the workflow's token cannot read.
  binary=$own
  build "$platform" "$binary"
  built=true
elif [[ -f $release/checksums.txt ]]; then
  fail "Could not download the release with curl or wget, and the runner has no Go to build it with. Set https_proxy on the runner, or workflows.mirror or workflows.binary in the configuration." 3
else
  fail "This copy of the Action is no release, and the runner has no Go to build it with. Pin a release, install Go, or set workflows.binary."
fi

if [[ $INPUT_COMMAND == plan && -n ${INPUT_PLAN:-} ]]; then
  # The later jobs run this copy, so they need no checkout to start.
  mkdir -p "$beside_plan/action"
  for part in action.yml scripts release; do
    [[ ! -e $action/$part ]] || cp -R "$action/$part" "$beside_plan/action"
  done
  for target in ${built:+linux_amd64 linux_arm64}; do
    build "$target" "$(cd "$beside_plan" && pwd)/shardline_$target"
  done
fi

printf 'SHARDLINE_BINARY=%s\nSHARDLINE_BUILT=%s\n' "$binary" "$built" >>"$GITHUB_ENV"
