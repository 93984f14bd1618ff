name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # tests/releases takes the first release from the history
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Let bubblewrap make namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Build the wheel
        run: .venv/bin/python -m pip wheel --no-deps --wheel-dir dist .
      - name: Collect the extension, which the checks have built
        run: cp editors/vscode/ghostline.vsix dist
      - uses: actions/upload-artifact@v4
        with:
          name: ghostline
          path: dist
