#!/usr/bin/env bash
# install.sh PYTHON FOLDER: installs the tool from this checkout into a new environment, and prints the program's path.
set -eo pipefail

cd "$(dirname "$0")/.."
"$1" -m venv "$2"
programs="$2/bin"
[ -d "$programs" ] || programs="$2/Scripts"
QUALITY_WITHOUT_UI=1 "$programs/python" -m pip install --quiet --disable-pip-version-check --constraint constraints.txt . >&2
echo "$programs/quality"
