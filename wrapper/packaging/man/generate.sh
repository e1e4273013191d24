#!/bin/sh
# generate.sh FPCC DIRECTORY: writes the man pages. Those of the commands come from `fpcc help`, so they cannot drift.
set -eu
here=$(dirname "$0")
fpcc=$1
pages=$2

version=$("$fpcc" version)
commands=$("$fpcc" help | sed -n '/^Commands:/,$s/^  \([a-z][a-z]*\)  */\1 /p')
rm -rf "$pages/man1" "$pages/man5"
mkdir -p "$pages/man1" "$pages/man5"

echo "$commands" | while read -r name summary; do
    help=$("$fpcc" help "$name")
    printf '%s\n' "$help" | awk -v name="$name" -v summary="$summary" -v version="$version" -f "$here/command.awk" \
        >"$pages/man1/fpcc-$name.1"
done
for alias in fpc++ fpfortran; do
    echo '.so man1/fpcc.1' >"$pages/man1/$alias.1"
done
sed "s/@VERSION@/$version/" "$here/fpcc.ini.5" >"$pages/man5/fpcc.ini.5"
echo "$commands" | awk '{ name = $1; $1 = ""; print ".TP\n.BR fpcc\\-" name " (1)\n" substr($0, 2) "." }' |
    sed -e "s/@VERSION@/$version/" -e '/^@COMMANDS@$/{r /dev/stdin' -e 'd;}' "$here/fpcc.1" >"$pages/man1/fpcc.1"
