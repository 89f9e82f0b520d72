#!/usr/bin/env bash
# Sets up what is missing and runs the tests. Arguments go to pytest: tests/run.sh -m slow
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
"$root/submit.sh" --setup dev
venv=${NER_CORE_VENV:-$root/.venv}
cd "$root"
PATH=$venv/bin:$PATH exec "$venv/bin/python" -m pytest "$@"
