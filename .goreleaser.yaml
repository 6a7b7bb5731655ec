version: 2
project_name: shardline

builds:
  - main: ./cmd/shardline
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w] # Go itself records the tag, for --version
    mod_timestamp: "{{ .CommitTimestamp }}"

# Bare binaries, named as scripts/install.sh expects: a job's container may have no tar.
archives:
  - formats: [binary]
    name_template: "shardline_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

checksum:
  name_template: checksums.txt

git:
  ignore_tags: ["action-*"]
