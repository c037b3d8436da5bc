#!/usr/bin/env bash
set -euo pipefail
root=${AUTOGRADER:-/autograder}
cd "$root/source"

if ! python3 -c 'import ctypes, ensurepip; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-venv libseccomp2
fi

# Gradescope's own harness needs the system's Python as it is. Workers must be able to read this one.
umask 022
python3 -m venv "$root/venv"
if grep -q '^torch' requirements.txt; then
    # The default build brings gigabytes of CUDA.
    export PIP_EXTRA_INDEX_URL=${PIP_EXTRA_INDEX_URL-https://download.pytorch.org/whl/cpu}
fi
"$root/venv/bin/python" -m pip install --no-cache-dir -r requirements.txt
