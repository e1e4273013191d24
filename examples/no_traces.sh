#!/usr/bin/env bash
# Fails if a file under the given paths holds a path of fpcc's. Compressed debug sections are searched too.
#   examples/no_traces.sh PATH...
set -euo pipefail
# shellcheck source=examples/common.sh
source "$(dirname "$0")/common.sh"

scratch=$(mktemp)
trap 'rm -f "$scratch"' EXIT
store=$(dirname "$(dirname "$(fpcc env --path)")")
paths=(-e "$store" -e "$(realpath "$(command -v fpcc)")" -e /fpcc-run-)

count=0
while IFS= read -rd '' file; do
    objcopy --decompress-debug-sections "$file" "$scratch" 2>/dev/null || gzip -dcf "$file" >"$scratch"
    if grep -qaF "${paths[@]}" "$scratch"; then fail "$file holds a path of fpcc's"; fi
    count=$((count + 1))
done < <(find "$@" -type f -print0)
[ "$count" -gt 0 ] || fail "no files under $*"
echo "No path of fpcc's in $count files."
