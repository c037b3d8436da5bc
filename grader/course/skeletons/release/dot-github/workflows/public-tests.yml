name: Public tests
on: push
permissions:
  contents: read
concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true

jobs:
  grade:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - name: Install
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
        run: make venv
      - name: Grade
        # The report quotes your code, so it goes to the summary as a code block, and not to the log.
        run: |
          status=0
          make --silent grade >"$RUNNER_TEMP/report.txt" 2>&1 || status=$?
          head -c 200000 "$RUNNER_TEMP/report.txt" | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
          echo "The report is on this run's summary page."
          exit "$status"
