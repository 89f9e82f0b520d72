#!/usr/bin/env bash
# Runs a job through spark-submit, after making .venv if it is missing or out of date.
#
#   ./submit.sh JOB [the job's options] [Spark's options]
#   ./submit.sh --setup [EXTRA]     only set up; the extra "dev" adds what the tests need
#
# PYTHON names the interpreter to make .venv with. NER_CORE_VENV names an environment to use as it is.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
venv=${NER_CORE_VENV:-$root/.venv}
classes=$venv/classes.jsa

fail() {
    echo "Error: $1" >&2
    exit 1
}

find_python() {
    for python in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.14 python}; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    fail "Python 3.11 or later was not found. Install it (such as the package python3.11), or name it in PYTHON."
}

submit() {
    PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH} exec "$venv/bin/python" -P -m ner_core.commands._submit "$@"
}

# Java starts a third sooner from an archive of the classes that a job loads. It ignores one that is out of date.
archive_classes() {
    local trial=$venv/trial
    rm -rf "$trial" "$classes"
    mkdir "$trial"
    if (SPARK_SUBMIT_OPTS="\"-XX:ArchiveClassesAtExit=$trial/classes\"" submit tag_corpus --master 'local[1]' \
        --input "$root/examples/news.jsonl" --output "$trial/out") &>/dev/null && [[ -f $trial/classes ]]; then
        mv "$trial/classes" "$classes"
    fi
    rm -rf "$trial"
}

is_set_up() {
    [[ -n ${NER_CORE_VENV:-} ]] ||
        { [[ -x $venv/bin/python ]] && cmp -s <(stamp) "$venv/installed-$1"; }
}

stamp() {
    echo "$root"
    cat "$root/pyproject.toml"
}

# uv is several times quicker than pip, but would pass over an index that pip is told to use instead.
install() {
    local pip=("$venv/bin/python" -m pip --disable-pip-version-check)
    if ! [[ $("${pip[@]}" config list) =~ \.(index-url|no-index)= ]] && "${pip[@]}" install --quiet uv 2>/dev/null; then
        "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" "$@" 2>/dev/null && return
    fi
    "${pip[@]}" install --quiet "$@"
}

set_up() {
    find_python
    (cd "$root" && "$python" -B -m ner_core.spark.java)
    mkdir -p "$venv"
    exec 9>"$venv/lock"
    if command -v flock >/dev/null; then flock 9; fi # two first runs may start together
    is_set_up "$1" && return
    echo "Setting up $venv. This takes a few minutes, once." >&2
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        "$python" -m venv "$venv" >/dev/null 2>&1 ||
            fail "$python cannot make a virtual environment. Install its venv module (such as the package python3-venv)."
    fi
    install --editable "${root}[spark,web,$1]" >&2 || fail "pip could not install the dependencies; its message is above."
    echo "Compiling the tagger for this machine." >&2
    "$venv/bin/python" -m ner_core.spark.warmup
    archive_classes
    stamp | tee "$venv/installed-spark" >"$venv/installed-$1"
}

extra=spark
if [[ ${1:-} == --setup ]]; then extra=${2:-spark}; fi
if ! is_set_up "$extra"; then (set_up "$extra"); fi
if [[ ${1:-} == --setup ]]; then exit; fi
[[ -x $venv/bin/python ]] || fail "NER_CORE_VENV ($venv) is not a Python environment."
if [[ -f $classes ]]; then
    export SPARK_SUBMIT_OPTS="\"-XX:SharedArchiveFile=$classes\" -Xlog:cds*=off ${SPARK_SUBMIT_OPTS:-}"
fi
submit "$@"
