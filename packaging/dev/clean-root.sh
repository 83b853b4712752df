#!/usr/bin/env bash
# Installs the packages of `./dev package` in a new Debian root, and uses them there as a stranger would. With
# --source, it clones this checkout's HEAD there instead, and runs `./dev run` and `./dev test`, with this
# machine's compiler cache. Needs root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=packaging/dev/setup.sh
source packaging/dev/setup.sh
install_packages clean_root

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016  # apt expands it.
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $suite" | sed -n 1p)
debootstrap --variant=minbase "$suite" "$root" "$mirror" >&2
# So that apt and pip reach what they reach from here.
cp -L --parents /etc/hosts /etc/resolv.conf "$root"
for file in /etc/apt/apt.conf.d/*prox* /etc/pip.conf; do
  [[ ! -f $file ]] || cp -L --parents "$file" "$root"
done

# Runs the script on stdin there. Its mounts end with it.
inside() {
  cat >"$root/steps.sh"
  # shellcheck disable=SC2016  # The inner shell expands it.
  unshare --mount sh -c 'for each in proc sys dev; do mount --rbind "/$each" "$0/$each"; done
    HOME=/root DEBIAN_FRONTEND=noninteractive exec chroot "$0" bash -euxo pipefail /steps.sh' "$root"
}

if [[ ${1:-} == --source ]]; then
  git clone --quiet . "$root/ridgeline"
  mkdir -p "$root/root/.cache"
  cp -a "${cache_folder%/*}/ccache" "$root/root/.cache" || say "there is no compiler cache, so all is compiled"
  inside <<'EOF'
cd /ridgeline
./dev run
./dev test -j "$(nproc)"
EOF
  exit
fi

lintian --fail-on error build/packages/*.deb
cp build/packages/* "$root/tmp"
inside <<'EOF'
cd /tmp
apt-get update -qq
apt-get install -y -qq --no-install-recommends ./ridgeline_*.deb >/dev/null
if dpkg-query --show 'libqt*'; then exit 1; fi
ridgeline doctor
ridgeline tune matmul m=256 n=256 k=256 --time 5
ridgeline export 1 --format lib -o gemm --name gemm
test -s gemm/libgemm.so
ridgeline profile -o run.trace -- ridgeline rerun 1
ridgeline stats run.trace
apt-get install -y -qq --no-install-recommends ./ridgeline-gui_*.deb xvfb xauth >/dev/null
xvfb-run -a ridgeline gui --study 1 --screenshot window.png
test -s window.png
dpkg --purge ridgeline-gui ridgeline
mkdir "moved 'here' é"
tar -xf ridgeline-*.tar.gz --strip-components=1 -C "moved 'here' é"
"moved 'here' é/bin/ridgeline" doctor
xvfb-run -a "moved 'here' é/bin/ridgeline" gui run.trace --screenshot timeline.png
test -s timeline.png
EOF
say "the packages work in a clean root"
