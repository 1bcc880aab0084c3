#!/usr/bin/env bash
# Checks a release as its users get it. It takes what is committed, and works outside the checkout.
#
#   scripts/check_packages.sh                          every crate packages, and builds from its package
#   scripts/check_packages.sh --install [PLUGIN_DIR]   the binary also installs from the packages and from a git URL
#
# Each installed binary runs `plan` on the example, and `run` around a real plan, in which a rule must hold. That
# needs `terraform` on PATH. Without PLUGIN_DIR, `terraform init` downloads the random provider.
# Builds go to CARGO_TARGET_DIR, or else to a temporary folder.
set -euo pipefail

libraries=(model paths match diff ignore formats report api proxy)

root=$(cd "$(dirname "$0")/.." && pwd)
plugins=${2:+$(cd "$2" && pwd)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target} CHECKPOINT_DISABLE=1

fail() {
  echo "error: $1" >&2
  exit 1
}

# Packs the crates and unpacks them into packages/. No registry has them, so Cargo is told to look there.
package() {
  cargo package --quiet --manifest-path source/Cargo.toml --workspace --exclude setwise-benches --no-verify --locked
  mkdir -p packages/.cargo
  echo '[patch.crates-io]' > packages/.cargo/config.toml
  for name in setwise "${libraries[@]/#/setwise-}"; do
    local archive=$CARGO_TARGET_DIR/package/$name-$version.crate
    # The registry takes no larger crate.
    [ "$(wc -c < "$archive")" -le $((10 << 20)) ] || fail "$name is over 10 MiB"
    tar --extract --touch --file "$archive" --directory packages
    for file in README.md LICENSE-MIT LICENSE-APACHE; do
      [ -s "packages/$name-$version/$file" ] || fail "$name has no $file"
    done
  done
  for name in "${libraries[@]/#/setwise-}"; do
    echo "$name = { path = \"$work/packages/$name-$version\" }" >> packages/.cargo/config.toml
  done
}

# A stack whose configuration differs from its state in a value that a rule keeps.
make_stack() {
  mkdir stack
  cat > stack/main.tf << 'END'
variable "release" {}
resource "random_pet" "server" { keepers = { release = var.release } }
END
  cat > stack/setwise.toml << 'END'
[[ignore]]
type = "random_pet"
path = "keepers.release"
enforce = true
END
  terraform -chdir=stack init -input=false ${plugins:+-plugin-dir "$plugins"} > /dev/null
  terraform -chdir=stack apply -auto-approve -var release=1 > /dev/null
  expect 2 terraform -chdir=stack plan -detailed-exitcode -var release=2
}

# Runs a command that must end with the given status. What it prints is in the file `output`.
expect() {
  local wanted=$1 status=0
  shift
  "$@" > output 2>&1 || status=$?
  [ "$status" = "$wanted" ] || fail "$* ended with $status, not $wanted: $(cat output)"
}

try_binary() {
  local setwise=$work/$1/bin/setwise
  expect 1 "$setwise" plan source/examples/plan.json --no-config
  grep --quiet 'limit: 1000 → 200' output || fail "the report on the example is wrong: $(cat output)"
  expect 0 "$setwise" run -- terraform -chdir=stack plan -detailed-exitcode -var release=2
  echo "ok: the binary that was installed $1 runs plan and run"
}

cd "$work"
git clone --quiet "$root" source
version=$(sed -n 's/^version = "\(.*\)"/\1/p' source/Cargo.toml)
package
# The binary uses every library.
(cd "packages/setwise-$version" && cargo check --quiet)
echo "ok: every crate packages, and builds from its package"
[ "${1:-}" = --install ] || exit 0
make_stack

cargo install --quiet --debug --root from-packages --path "packages/setwise-$version"
try_binary from-packages
cargo install --quiet --debug --locked --root from-git --git "file://$work/source" setwise
try_binary from-git
