# shellcheck shell=bash
# Shared by the scripts that build stand-in images from Debian, conda-forge and PyPI packages,
# for machines that cannot pull from a container registry. They run as root on Debian.
# REBUILD=1 replaces an image that already exists.

log() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  log "$*"
  exit 1
}

# Exits if image $1 exists; otherwise sets $work to a scratch folder that is removed on exit.
begin_image() {
  docker version >/dev/null || die "cannot reach the Docker daemon"
  if [[ ${REBUILD:-} != 1 ]] && docker image inspect "$1" >/dev/null 2>&1; then
    log "$1 exists (REBUILD=1 replaces it)"
    exit 0
  fi
  ((EUID == 0)) || die "building $1 needs root"
  work=$(mktemp -d)
  # An interrupted bootstrap can leave /dev or /proc mounted inside.
  trap 'rm -rf --one-file-system "$work"' EXIT
  # apt downloads as its own unprivileged user.
  chmod 755 "$work"
  log "building $1"
}

# The Debian archive that this machine's apt uses; empty until apt has its package lists.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands the field
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# debian_root DIR SUITE VARIANT PACKAGE...
# The variant `extract` only unpacks the packages and their dependencies, which takes seconds.
debian_root() {
  local dir=$1 suite=$2 variant=$3 mirror
  shift 3
  if [[ -z $(debian_mirror) ]] || ! command -v mmdebstrap >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends mmdebstrap >/dev/null
  fi
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt has no Debian archive among its sources"
  mmdebstrap --quiet --variant="$variant" --include="$*" "$suite" "$dir" "$mirror"
  rm -rf "$dir"/usr/share/{doc,info,locale,man}
}

# import_image DIR IMAGE [DOCKERFILE_INSTRUCTION...]
import_image() {
  local dir=$1 image=$2
  shift 2
  tar -C "$dir" --numeric-owner -c . |
    docker import --change='ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
      "${@/#/--change=}" - "$image" >/dev/null
}
