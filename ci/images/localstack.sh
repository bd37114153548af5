#!/usr/bin/env bash
# Builds scaleproof-standin/localstack:local, a stand-in for localstack/localstack. It is moto
# behind LocalStack's start-up and health conventions, so it shows that the harness can drive
# such a container and nothing about how LocalStack emulates AWS.
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source-path=SCRIPTDIR source=lib.sh
source "$here/lib.sh"

image=scaleproof-standin/localstack:local

begin_image "$image"
REBUILD=0 "$here/moto.sh"
docker build --quiet --tag "$image" "$here/localstack" >/dev/null
log "built $image in $SECONDS s"
