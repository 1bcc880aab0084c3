#!/usr/bin/env bash
# Installs the archive and the wheel for this Linux as a user would, away from the checkout and with no Rust on PATH.
# Each binary then reads a plan, and keeps a value in a real apply.
#
#   scripts/check_release.sh FOLDER    the folder that scripts/release.sh has written
set -euo pipefail
release=$(cd "$1" && pwd)
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

(cd "$release" && sha256sum --check --quiet SHA256SUMS)
archives=("$release"/setwise-*-"$(uname -m)"-unknown-linux-*.tar.gz)
mkdir archive
tar --extract --file "${archives[0]}" --strip-components 1 --directory archive
for file in setwise.1 completions/setwise.bash completions/_setwise LICENSE-MIT; do test -s "archive/$file"; done
if ldd archive/setwise 2>&1 | grep '=>'; then
  echo "error: the binary is not static" >&2
  exit 1
fi

python3 -m venv wheel
PATH=/usr/bin:/bin wheel/bin/pip install --quiet --no-index --find-links "$release" setwise

cp "$root/examples/plan.json" .
for binary in "$work/archive/setwise" "$work/wheel/bin/setwise"; do
  env --ignore-environment "$binary" plan plan.json --fail-on never | grep 'limit: 1000 → 200'
  # These tests give the engine a PATH of their own, and a folder outside the checkout.
  SETWISE=$binary "$root/e2e/run" -k 'test_only_yes_applies_and'
done
