#!/usr/bin/env bash
# Writes the catalogue in crates/model/data from the real providers, a real Kubernetes API server and cfn-lint.
#
#   scripts/catalogue.sh
#
# It needs cargo, curl, micromamba, openssl and python3 with pip, and installs the rest into a temporary folder
# of about 4 GB. The API server and its etcd listen on loopback, on the three ports from PORT (default: 26440).
#   SETWISE   the binary that packs the providers' schemas (default: it is built)
#
# After changing a version here, update docs/schemas.md.
set -euo pipefail

# conda-forge installs each of these as hashicorp/NAME, whoever makes it.
providers=(
  archive=2.8.0 aws=6.46.0 azuread=3.8.0 azurerm=4.74.0 cloudinit=2.4.0 dns=3.5.0 docker=4.2.0 external=2.4.0
  google=7.33.0 grafana=4.29.0 helm=3.1.2 http=3.6.0 keycloak=5.7.0 kubectl=2.1.3 kubernetes=3.1.0 local=2.9.0
  null=3.3.0 random=3.9.0 time=0.14.0 tls=4.3.0 vault=5.9.0
)
programs=(terraform=1.15.5 kubernetes-server=1.34.3 etcd)
cfn_lint=cfn-lint==1.64.0
# The SDKs of the Pulumi providers that are bridged from those above.
sdks=(
  pulumi-archive==0.5.3 pulumi-aws==7.51.1 pulumi-azure==6.40.1 pulumi-azuread==6.11.1 pulumi-cloudinit==1.6.3
  pulumi-docker==5.2.0 pulumi-gcp==10.2.0 pulumi-keycloak==6.14.1 pulumi-null==0.2.4 pulumi-random==4.21.4
  pulumi-tls==5.6.2 pulumi-vault==7.14.0 pulumiverse-grafana==2.44.0 pulumiverse-time==0.1.1
)

root=$(cd "$(dirname "$0")/.." && pwd)
data=$root/crates/model/data
port=${PORT:-26440}
[ -z "${SETWISE:-}" ] || SETWISE=$(realpath "$SETWISE")
work=$(mktemp -d)
servers=()

clean_up() {
  # They keep nothing, and an API server that outlives its etcd takes long to stop by itself.
  [ ${#servers[@]} = 0 ] || { kill -KILL "${servers[@]}" && wait "${servers[@]}"; } 2> /dev/null || true
  rm -rf "$work"
}
trap clean_up EXIT

setwise() {
  if [ -n "${SETWISE:-}" ]; then
    "$SETWISE" "$@"
  else
    cargo run --quiet --manifest-path "$root/Cargo.toml" --package setwise -- "$@"
  fi
}

write_provider_schemas() {
  {
    echo 'terraform {'
    echo '  required_providers {'
    for provider in "${providers[@]}"; do
      echo "    ${provider%=*} = { source = \"hashicorp/${provider%=*}\", version = \"${provider#*=}\" }"
    done
    echo '  }'
    echo '}'
    echo 'resource "terraform_data" "builtin" {}'
  } > main.tf
  export CHECKPOINT_DISABLE=1
  tools/bin/terraform init -input=false -plugin-dir tools/plugins > /dev/null
  tools/bin/terraform providers schema -json > providers.json
}

# Every API is switched on, so that the alpha and beta kinds are described too.
write_openapi() {
  local etcd=http://127.0.0.1:$((port + 1)) peer=http://127.0.0.1:$((port + 2)) token
  token=$(openssl rand -hex 16)
  echo "$token,catalogue,catalogue,system:masters" > tokens.csv
  openssl genrsa -out accounts.key 2048 2> /dev/null
  tools/bin/etcd --data-dir etcd --listen-client-urls $etcd --advertise-client-urls $etcd \
    --listen-peer-urls $peer --initial-advertise-peer-urls $peer --initial-cluster default=$peer > etcd.log 2>&1 &
  servers+=($!)
  tools/bin/kube-apiserver --etcd-servers $etcd --bind-address 127.0.0.1 --secure-port "$port" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir certificates \
    --token-auth-file tokens.csv --service-account-issuer "https://127.0.0.1:$port" \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --runtime-config api/all=true --feature-gates AllAlpha=true,AllBeta=true > apiserver.log 2>&1 &
  servers+=($!)
  local get=(curl --silent --fail --noproxy 127.0.0.1 --cacert certificates/apiserver.crt --oauth2-bearer "$token")
  for _ in {1..120}; do
    if "${get[@]}" "https://127.0.0.1:$port/readyz" > /dev/null; then
      "${get[@]}" "https://127.0.0.1:$port/openapi/v2" > openapi.json
      return
    fi
    sleep 1
  done
  tail etcd.log apiserver.log >&2
  echo "error: the API server did not start" >&2
  return 1
}

cd "$work"
micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$work/tools" \
  "${programs[@]}" "${providers[@]/#/terraform-provider-}"
python3 -m pip wheel --quiet --no-deps --wheel-dir wheels "$cfn_lint" "${sdks[@]}"
write_provider_schemas
write_openapi

setwise schema pack providers.json --output "$data/catalogue.pack"
python3 "$root/scripts/pulumi_tokens.py" --schema providers.json --output "$data/pulumi-tokens.tsv" wheels/pulumi*
python3 "$root/scripts/bundles.py" --openapi openapi.json --cfn-lint wheels/cfn_lint* --output "$data"
