# shellcheck shell=bash
# Installs programs from conda-forge below the checkout, and puts them on PATH. Source it.

tools="${SCALEPROOF_TOOLS:-$PWD/.tools}"
export PATH="$tools/bin:$PATH"

# install_tools PACKAGE[=VERSION]...
install_tools() {
  if ! command -v micromamba >/dev/null; then
    echo "error: micromamba is not on PATH; install it, and run this again" >&2
    return 2
  fi
  local verb=install
  [ -d "$tools/conda-meta" ] || verb=create
  micromamba "$verb" --yes --quiet --prefix "$tools" --channel conda-forge "$@"
}

install_linters() {
    install_tools shellcheck ruff mypy actionlint
}

# The programs behind --cluster local and --cluster kind.
install_backends() {
    install_tools etcd kubernetes-server kubernetes-client kubernetes-kind
}
