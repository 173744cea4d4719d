#!/usr/bin/env bash
# Takes this protocol from preview to audit on a throwaway anvil. It needs shiftora, ape and anvil.
set -euo pipefail
cd "$(dirname "$0")"

SHIFTORA_HOME=$(mktemp -d)
export SHIFTORA_HOME
unset SHIFTORA_RPC SHIFTORA_DEPLOYMENT
shiftora chain --engine anvil --port 0 >/dev/null &
chain=$!
trap 'kill "$chain"; wait "$chain" || true; rm -rf "$SHIFTORA_HOME"' EXIT
until [[ -s $SHIFTORA_HOME/local-chain.port ]]; do
    kill -0 "$chain"
    sleep 0.1
done

# The last run's chain is gone, and so its files are of no use.
rm -rf local
# This development account stands in for your Safe.
export SAFE=0xa0Ee7A142d267C1f36714E4a8F75612F20a79720

shiftora preview --run 'ape run release --network ethereum:local:foundry' \
    --out local/preview.json --markdown local/preview.md | tee "$SHIFTORA_HOME/shown"
if [[ -t 0 ]]; then
    read -r -p "Read the preview. To approve it, paste its digest: " digest
else
    # Nobody is there to read it. That will do only because this chain is thrown away.
    digest=$(awk '$1 == "digest" { print $2 }' "$SHIFTORA_HOME/shown")
fi
shiftora deploy local/preview.json --authorize "$digest" --out local/manifest.json
shiftora audit local/manifest.json
