name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write # the release, and the Action's tag
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version-file: go.mod
          cache: false
      - run: go test ./...
      - name: Publish the binaries
        run: go run github.com/goreleaser/goreleaser/v2@v2.11.2 release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      # The commit is on no branch, so that no later commit can download a binary older than its source.
      - name: Tag the Action together with their checksums
        run: |
          mkdir release
          cp dist/checksums.txt release/
          echo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" >release/url
          git add release
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' commit -m "Pin the binaries of $GITHUB_REF_NAME"
          gh auth setup-git
          git push origin "HEAD:refs/tags/action-$GITHUB_REF_NAME"
          echo "Set \`workflows.action\` to \`$GITHUB_REPOSITORY@$(git rev-parse HEAD)\`." >>"$GITHUB_STEP_SUMMARY"
        env:
          GH_TOKEN: ${{ github.token }}
