# The same check as github.yml, on four machines at once.
name: budgets
on: pull_request

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - id: tare
        uses: tare/tare@main
        with:
          shard: ${{ matrix.index }}/${{ strategy.job-total }}
      - if: ${{ !cancelled() && steps.tare.outputs.runs }}
        uses: actions/upload-artifact@v4
        with:
          name: tare-${{ matrix.index }}
          path: ${{ steps.tare.outputs.runs }}
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - uses: actions/download-artifact@v5
        with:
          pattern: tare-*
          path: shards
      - uses: tare/tare@main
        with:
          merge: shards
          comment: true
