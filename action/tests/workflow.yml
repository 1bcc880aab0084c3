# This uses every input and output of the action, so that actionlint checks them against action.yml.
name: Example
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: cargo build --locked --package setwise
      - run: touch "$RUNNER_TEMP/setwise.toml"
      - id: setwise
        uses: ./
        with:
          plan: plan.json
          fail-on: delete
          config: ${{ runner.temp }}/setwise.toml
          working-directory: examples
          comment: true
          comment-key: example
          token: ${{ github.token }}
          setwise: target/debug/setwise
      - if: ${{ !cancelled() }}
        run: echo "$VERDICT $REPORT $COMMENT_URL"
        env:
          VERDICT: ${{ steps.setwise.outputs.verdict }}
          REPORT: ${{ steps.setwise.outputs.report }}
          COMMENT_URL: ${{ steps.setwise.outputs.comment-url }}
