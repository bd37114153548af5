#!/usr/bin/env bash
# Builds scaleproof-standin/moto:local, a stand-in for motoserver/moto.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

image=scaleproof-standin/moto:local
moto_version=5.2.7
suite=bookworm
python_version=3.11 # the suite's python3

begin_image "$image"
root=$work/root
debian_root "$root" "$suite" extract base-files coreutils dash libstdc++6 python3

# Wheels only: this machine's Python may differ from the image's, so it must build nothing.
site=$root/usr/local/lib/python$python_version/dist-packages
python3 -m pip install --quiet --no-compile --no-warn-conflicts --root-user-action=ignore \
  --only-binary=:all: --python-version="$python_version" --target="$site" \
  "moto[server]==$moto_version"
mkdir -p "$root/usr/local/bin"
sed '1c #!/usr/bin/python3' "$site/bin/moto_server" >"$root/usr/local/bin/moto_server"
chmod 755 "$root/usr/local/bin/moto_server"

# Checks the installation, and leaves bytecode for just the modules in use so that containers
# start quickly. Compiling everything would take longer than the rest of the build.
env -i "$(command -v chroot)" "$root" /usr/bin/python3 \
  -c 'import moto.server, moto.autoscaling.urls, moto.ec2.urls, moto.moto_api._internal.urls'

import_image "$root" "$image" \
  'ENV PYTHONUNBUFFERED=1' \
  'EXPOSE 5000' \
  'ENTRYPOINT ["/usr/local/bin/moto_server", "-H", "0.0.0.0"]'
log "built $image (moto $moto_version) in $SECONDS s"
