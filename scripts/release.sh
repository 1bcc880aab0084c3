#!/usr/bin/env bash
# Builds the archive and the wheel of each target into dist/, and writes dist/SHA256SUMS for all that is there.
#
#   scripts/release.sh TARGET...    such as x86_64-unknown-linux-musl or aarch64-apple-darwin
#   scripts/release.sh              only the checksums
#
# It needs Python 3, and Rust with those targets. Binaries for Linux are static, and those for musl are linked with
# zig, so any Linux builds them. macOS and Windows each build their own.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
built=${CARGO_TARGET_DIR:-target}
tools=$built/release-tools
python=$(command -v python3 || command -v python)

provide_tools() {
  [ -f "$tools/done" ] || "$python" -m venv "$tools"
  local programs=$tools/bin
  [ -d "$programs" ] || programs=$tools/Scripts
  PATH=$(cd "$programs" && pwd):$PATH
  [ -f "$tools/done" ] || { python -m pip install --quiet maturin==1.17.3 ziglang==0.17.1 && touch "$tools/done"; }
}

# Leaves the binary in the target's release folder.
build_wheel() {
  local target=$1 options=() flags=
  case $target in
    # A static binary needs no C library, so its wheel is for both kinds of Linux.
    *-linux-musl) options=(--zig --compatibility manylinux2014 musllinux_1_1) ;;
    *-linux-gnu) options=(--compatibility manylinux2014) flags='-C target-feature=+crt-static' ;;
    *-windows-*) flags='-C target-feature=+crt-static' ;;
  esac
  RUSTFLAGS=$flags CARGO_PROFILE_RELEASE_STRIP=symbols \
    maturin build --release --locked --target "$target" --out dist ${options[@]+"${options[@]}"}
}

build_archive() {
  local target=$1 name=setwise-$version-$1 binary=$built/$1/release/setwise format=gztar
  [[ $target != *-windows-* ]] || binary+=.exe format=zip
  # The completions and the manual page come from a binary that runs here.
  local setwise=("$binary")
  "$binary" --version > /dev/null 2>&1 || setwise=(cargo run --quiet --locked --package setwise --)

  local folder=$built/archives/$name
  rm -rf "$folder"
  mkdir -p "$folder/completions"
  cp "$binary" README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT "$folder"
  cp -R docs "$folder"
  "${setwise[@]}" man > "$folder/setwise.1"
  "${setwise[@]}" completions bash > "$folder/completions/setwise.bash"
  "${setwise[@]}" completions zsh > "$folder/completions/_setwise"
  "${setwise[@]}" completions fish > "$folder/completions/setwise.fish"
  "${setwise[@]}" completions powershell > "$folder/completions/_setwise.ps1"
  "$python" -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' "dist/$name" $format "$built/archives" "$name"
}

mkdir -p dist
for target in "$@"; do
  provide_tools
  build_wheel "$target"
  build_archive "$target"
done
cd dist
if command -v sha256sum > /dev/null; then sha256sum setwise-*; else shasum -a 256 setwise-*; fi > SHA256SUMS
cat SHA256SUMS
