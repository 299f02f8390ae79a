#!/bin/sh
# Checks this artifact. README.txt says what each action does, and how to get gmplab.
set -eu

if [ $# -eq 0 ]; then
  echo "usage: $0 redraw|repeat [--out DIR] [--jobs N]" >&2
  exit 2
fi

gmplab=${GMPLAB:-gmplab}
if ! command -v "$gmplab" >/dev/null; then
  echo "$0: cannot find $gmplab. Install gmplab, or set GMPLAB to the ./lab of a clone" >&2
  exit 2
fi

exec "$gmplab" review "$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)" "$@"
