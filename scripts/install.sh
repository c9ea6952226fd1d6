#!/usr/bin/env bash
# Make .venv and install the checkout into it, unless that is already done: scripts/install.sh [EXTRA]
# It installs with uv if that is on PATH, and otherwise with pip. Set PYTHON to choose the interpreter.
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."

version=$(<.python-version) # the latest that TensorFlow has a build for

fail() {
    echo "error: $*" >&2
    exit 1
}

is_supported() {
    [[ $("$1" --version 2>/dev/null) == "Python $version".* ]]
}

make_venv() {
    local candidates=("python$version" python3 python) candidate
    [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
    for candidate in "${candidates[@]}"; do
        if is_supported "$candidate"; then
            "$candidate" -m venv --without-pip .venv || fail "Cannot make $PWD/.venv. Check that the folder is writable."
            return
        fi
    done
    fail "None of these is Python $version: ${candidates[*]}. Install it, or set PYTHON to its path."
}

install() {
    if command -v uv >/dev/null; then
        uv pip install --compile-bytecode --python .venv/bin/python "$@"
    else
        .venv/bin/python -m pip install "$@"
    fi
}

extra=${1:-}
stamp=.venv/installed${extra:+-$extra}
# An editable install points at this folder, so a checkout that has moved needs a new one.
wanted="$(cat requirements.txt setup.py | cksum) $(pwd -P)"

[[ -e .venv ]] || make_venv
is_supported .venv/bin/python || fail "$PWD/.venv has no working Python $version. Move it away and run this again."
if [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then
    exit 0
fi

echo "Installing squad-reader${extra:+[$extra]} into $PWD/.venv" >&2
.venv/bin/python -c 'import pip' 2>/dev/null || .venv/bin/python -m ensurepip --default-pip >/dev/null ||
    fail "This Python cannot install pip. On Debian or Ubuntu, install python3-venv and run this again."
install --editable ".${extra:+[$extra]}" >&2 ||
    fail "The install failed; the cause is above. Fix it and run this again."
echo "$wanted" >"$stamp"
