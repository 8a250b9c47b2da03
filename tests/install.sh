#!/usr/bin/env bash
# Installs a wheel, and then the last commit, into new environments, and runs them elsewhere.
#   tests/install.sh [PYTHON]
set -euo pipefail
python=${1:-python3}
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$root" source
"$python" -m pip wheel --quiet --no-deps --wheel-dir wheels ./source
for what in wheels/*.whl "git+file://$root"; do
  rm -rf env sensestream-data own
  "$python" -m venv env
  env/bin/pip install --quiet "$what"
  env/bin/sensestream demo
  echo "A line of my own." >note.txt
  env/bin/sensestream learn note.txt --dir own
  env/bin/python -c 'import importlib.resources as r; assert (r.files("sensestream.web") / "static/main.js").is_file()'
  (cd source && ../env/bin/python -c 'import spacy; from sensestream import Model; spacy.blank("en")')
  env/bin/sensestream --version
  echo "Installed and ran $what on $(env/bin/python --version)."
done
