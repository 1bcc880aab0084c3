#!/usr/bin/env bash
# Writes crates/model/data/catalogue.pack from the real providers.
#
#   scripts/catalogue.sh [PLUGIN_DIR]
#
# It needs `terraform` on PATH. Without PLUGIN_DIR, `terraform init` downloads the providers.
# After changing a version here, update docs/schemas.md and run scripts/pulumi_tokens.py.
set -euo pipefail

providers=(aws=6.46.0 azurerm=4.74.0 google=7.33.0 kubernetes=3.1.0 random=3.9.0)

root=$(cd "$(dirname "$0")/.." && pwd)
plugins=${1:+$(cd "$1" && pwd)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

{
  echo 'terraform {'
  echo '  required_providers {'
  for provider in "${providers[@]}"; do
    echo "    ${provider%=*} = { source = \"hashicorp/${provider%=*}\", version = \"${provider#*=}\" }"
  done
  echo '  }'
  echo '}'
  echo 'resource "terraform_data" "builtin" {}'
} > "$work/main.tf"

export CHECKPOINT_DISABLE=1
terraform -chdir="$work" init -input=false ${plugins:+-plugin-dir "$plugins"} > /dev/null
terraform -chdir="$work" providers schema -json > "$work/schemas.json"
cargo run --quiet --release --manifest-path "$root/Cargo.toml" --package setwise -- \
  schema pack "$work/schemas.json" --output "$root/crates/model/data/catalogue.pack"
