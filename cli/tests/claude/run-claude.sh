#!/usr/bin/env bash
# Runs the pinned Claude Code against scripted_model.py, cut off from everything real: a network
# namespace with loopback only, a cleared environment, an empty home and a dummy key.
#
# usage: run-claude.sh FOLDER [NAME=VALUE...] -- CLAUDE_ARGUMENT...
#
# FOLDER holds script.json, and gets requests.jsonl and the home. Each NAME=VALUE joins the
# environment. Needs Linux, unshare, ip and python3.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
folder=$(realpath "$1")
shift
variables=()
while [ "$1" != -- ]; do
  variables+=("$1")
  shift
done
shift

mkdir -p "$folder/home" "$folder/tmp"
python=$(python3 -c 'import sys; print(sys.executable)')
ip=$(PATH=$PATH:/usr/sbin:/sbin command -v ip) || {
  echo "the ip command is missing: run ops/test, which installs it" >&2
  exit 1
}
namespaces=(--net)
[ "$(id -u)" = 0 ] || namespaces+=(--map-root-user)

# As root, Claude Code skips permissions only if IS_SANDBOX is set.
# shellcheck disable=SC2016 # The inner shell expands these.
exec unshare "${namespaces[@]}" sh -c '"$0" link set lo up && exec "$@"' "$ip" env -i \
  PATH=/usr/bin:/bin HOME="$folder/home" TMPDIR="$folder/tmp" LANG=C.UTF-8 \
  ANTHROPIC_API_KEY=dummy-key IS_SANDBOX=1 CLAUDE_CODE_MAX_RETRIES=0 \
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1 DISABLE_AUTOUPDATER=1 \
  "${variables[@]}" "$python" "$here/scripted_model.py" "$folder" "$here/node_modules/.bin/claude" "$@"
