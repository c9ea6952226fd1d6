#!/usr/bin/env bash
# Run the tests, first installing what they need into .venv. Arguments go to pytest, which runs in this folder.
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")"

scripts/install.sh dev
exec .venv/bin/python -m pytest --numprocesses=2 --dist=worksteal "$@"
