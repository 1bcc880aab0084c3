#!/usr/bin/env bash
# Makes an ignore hold in a real apply, with moto standing in for AWS.
#
# Needs tofu, and python3 with moto[server] and boto3.
#   SETWISE     the setwise binary (default: setwise on PATH)
#   PLUGIN_DIR  a folder that holds the AWS provider (default: tofu downloads it)
set -euo pipefail

fail() {
  echo "error: $*" >&2
  exit 1
}

step() {
  printf '\n== %s\n' "$*"
}

# Prints a command's output only if it fails.
quietly() {
  "$@" >command.log 2>&1 || {
    cat command.log >&2
    fail "$* failed"
  }
}

command -v tofu >/dev/null || fail "tofu (OpenTofu) is not on PATH"
command -v python3 >/dev/null || fail "python3 is not on PATH"
python3 -c 'import boto3, moto.server' 2>/dev/null ||
  fail "python3 lacks moto or boto3: pip install 'moto[server]' boto3"
setwise=$(command -v "${SETWISE:-setwise}") || fail "setwise not found: put it on PATH or set SETWISE"
[[ $setwise == /* ]] || setwise=$PWD/$setwise
init=(tofu init)
if [[ -n ${PLUGIN_DIR:-} ]]; then
  [[ -d $PLUGIN_DIR ]] || fail "PLUGIN_DIR is not a folder: $PLUGIN_DIR"
  init+=("-plugin-dir=$(cd "$PLUGIN_DIR" && pwd)")
fi

work=$(mktemp -d)
moto_pid=
clean_up() {
  if [[ -n $moto_pid ]]; then
    kill "$moto_pid" 2>/dev/null || true
    wait "$moto_pid" 2>/dev/null || true
  fi
  rm -rf "$work"
}
trap clean_up EXIT
cp "$(dirname "${BASH_SOURCE[0]}")"/{main.tf,wanted.json,outside.py} "$work"
cd "$work"

# On port 0 the system picks a free port, which moto then logs.
: >moto.log
python3 -m moto.server --host 127.0.0.1 --port 0 >>moto.log 2>&1 &
moto_pid=$!
deadline=$((SECONDS + 60))
until endpoint=$(grep -m 1 -Eo 'http://127\.0\.0\.1:[0-9]+' moto.log); do
  if ! kill -0 "$moto_pid" 2>/dev/null || ((SECONDS > deadline)); then
    cat moto.log >&2
    fail "moto did not start"
  fi
  sleep 0.2
done

# No profile, key or endpoint of a real account may apply.
unset "${!AWS_@}"
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
export AWS_ENDPOINT_URL=$endpoint AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true
export AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy
export CHECKPOINT_DISABLE=1 TF_INPUT=0

step "Create the group from wanted.json"
quietly "${init[@]}"
quietly tofu apply -auto-approve -var-file=wanted.json

step "Outside OpenTofu, reword the description of the HTTPS rule"
python3 outside.py edit

step "In wanted.json, move SSH to another network"
sed -i.bak 's|10\.1\.0\.0/16|10.2.0.0/16|' wanted.json

step "Refresh, and carry the descriptions over from the state"
quietly tofu apply -refresh-only -auto-approve -var-file=wanted.json
"$setwise" ignore terraform.tfstate wanted.json --address aws_security_group.web \
  --ignore 'ingress[*].description' --output rules.auto.tfvars.json --no-config --explain

# Neither report is given --ignore, so each shows all that its plan would do.
step "A plan from wanted.json alone would undo the rewording"
quietly tofu plan -var-file=wanted.json -out=plain.tfplan
"$setwise" plan plain.tfplan --no-config --fail-on delete

step "The plan from rules.auto.tfvars.json keeps it"
quietly tofu plan -out=kept.tfplan
"$setwise" plan kept.tfplan --no-config --fail-on delete

step "Apply that plan, and read the rules through the AWS API"
quietly tofu apply kept.tfplan
python3 outside.py check
echo "The outside edit survived and the wanted edit happened."
