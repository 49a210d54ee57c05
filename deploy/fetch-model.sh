#!/bin/sh
# Index one article in a scratch folder, which leaves all that the model needs in the caches.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo '{"title": "Storm closes the harbour", "text": "A storm closed the harbour on Monday."}' >"$scratch/one.jsonl"
corefeed ingest --db "$scratch/index.duckdb" --workers 0 --device cpu "$scratch/one.jsonl"
