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

archives:
  - id: for-people
    formats: [tar.gz]
    files: [LICENSE, README.md, README.zh-CN.md, CHANGELOG.md, docs]
  # Bare binaries, named as scripts/install.sh expects: a job's container may have no tar.
  - id: for-the-action
    formats: [binary]
    name_template: "shardline_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

changelog:
  disable: true # CHANGELOG.md says it in fewer words than the commits

release:
  prerelease: auto
  header: CHANGELOG.md, in each archive, says what is new.

checksum:
  name_template: checksums.txt

git:
  ignore_tags: ["action-*"]
