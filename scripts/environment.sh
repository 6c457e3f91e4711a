# Sourced by the other scripts. `prepare EXTRAS` makes .venv, and installs again only when pyproject.toml has changed.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

prepare() {
  local python=${PYTHON:-python3} stamp=$venv/installed$1
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
    echo "Assert & Debug needs Python 3.10 or newer as $python. Install it, or name yours in \$PYTHON." >&2
    exit 2
  fi
  if ! cmp -s "$root/pyproject.toml" "$stamp"; then
    echo "Installing into $venv" >&2
    # Made again by another interpreter, it would link to the first and take the library of the second.
    "$venv/bin/python" -m pip --version &>/dev/null || "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --editable "$root$1" >&2
    cp "$root/pyproject.toml" "$stamp"
  fi
}
