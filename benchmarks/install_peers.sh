#!/usr/bin/env bash
# Installs the systems that the benchmarks compare with, into the environment of $PYTHON.
# spaCy's models are not on PyPI, so they come from conda-forge, through micromamba.
#
#   PYTHON=.venv/bin/python benchmarks/install_peers.sh
set -euo pipefail

python=${PYTHON:-python}
command -v micromamba >/dev/null || { echo "Install micromamba: it fetches spaCy's models." >&2; exit 2; }

"$python" -m pip install --quiet psutil python-crfsuite "spacy>=3.8,<3.9" natasha

packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for model in en_core_web_sm en_core_web_lg; do
    [ -d "$packages/$model" ] && continue
    micromamba create --quiet --yes --no-deps --prefix "$scratch/$model" --channel conda-forge "spacy-model-$model=3.8"
    find "$scratch/$model" -mindepth 1 -type d -name "$model*" -prune -exec cp -R {} "$packages" \;
done
echo "The peers are installed in $packages."
