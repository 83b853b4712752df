# shellcheck shell=bash
# What ./dev needs from outside the checkout: system packages and Python environments.

cache_folder=${XDG_CACHE_HOME:-$HOME/.cache}/ridgeline

# "a|b" is met by either, and installs the first that this release of the system has. A name is also met by a
# package that provides it, as newer Qt packages do for older names.
build_packages=(
  g++ cmake ninja-build ccache mold binutils pkg-config
  "llvm-19-dev|llvm-18-dev|llvm-20-dev|llvm-17-dev|llvm-16-dev|llvm-15-dev|llvm-dev"
  qt6-base-dev "qt6-charts-dev|libqt6charts6-dev" libqt6opengl6-dev "qt6-svg-dev|libqt6svg6-dev"
  "qt6-svg-plugins|libqt6svg6" qt6-qpa-plugins libgl-dev fonts-inter
  libsqlite3-dev libfmt-dev libcli11-dev nlohmann-json3-dev libeigen3-dev libopenblas-dev libdnnl-dev
  libxgboost-dev zlib1g-dev libgtest-dev libgmock-dev python3 opencl-c-headers
  libonnx-dev libprotobuf-dev libflatbuffers-dev libnats-dev libssl-dev
  libutfcpp-dev libzip-dev libxxhash-dev flatbuffers-compiler
)
test_packages=(python3-numpy python3-venv xvfb xauth pocl-opencl-icd ocl-icd-opencl-dev oclgrind nats-server
  groff-base zsh locales patchelf)
aarch64_packages=(g++ cmake ninja-build ccache pkg-config g++-aarch64-linux-gnu qemu-user)
# Built for AArch64, and only unpacked. apt adds the libraries that they are for.
sysroot_packages=(libnats-dev libssl-dev zlib1g-dev libfmt-dev nlohmann-json3-dev opencl-c-headers libzip-dev
  libutfcpp-dev libxxhash-dev)
lint_packages=(git clang-format-19 clang-tidy-19 shellcheck python3-venv)
fuzz_packages=(clang-19 libclang-rt-19-dev python3-venv)
package_packages=(dpkg-dev file)
clean_root_packages=(debootstrap lintian git)
bench_packages=(python3-venv xvfb xauth pocl-opencl-icd ocl-icd-opencl-dev libclblast-dev time nats-server)

say() {
  echo "dev: $*" >&2
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "installing needs root, and there is no sudo; run this once as root"
    exit 1
  fi
}

# Prints the first of "a|b" that apt can install.
first_available() {
  local name
  for name in ${1//|/ }; do
    if [[ $(LC_ALL=C apt-cache policy "$name" 2>/dev/null) =~ Candidate:\ [0-9] ]]; then
      echo "$name"
      return
    fi
  done
  # With no package of its own, apt installs the one that provides the name.
  if apt-get install --simulate "${1%%|*}" >/dev/null 2>&1; then
    echo "${1%%|*}"
    return
  fi
  say "apt has no ${1//|/ or }; on Ubuntu, check that the universe component is enabled"
  return 1
}

# Installs what is missing from the named groups: build, test, lint, bench, aarch64, fuzz, package, clean_root.
install_packages() {
  [[ -z ${RIDGELINE_NO_INSTALL:-} ]] || return 0
  local group wanted=() missing=() chosen=() choices installed
  for group in "$@"; do
    case $group in
      build) wanted+=("${build_packages[@]}") ;;
      test) wanted+=("${test_packages[@]}") ;;
      lint) wanted+=("${lint_packages[@]}") ;;
      aarch64) wanted+=("${aarch64_packages[@]}") ;;
      fuzz) wanted+=("${fuzz_packages[@]}") ;;
      package) wanted+=("${package_packages[@]}") ;;
      clean_root) wanted+=("${clean_root_packages[@]}") ;;
      bench) wanted+=("${bench_packages[@]}") ;;
    esac
  done
  if ! command -v apt-get >/dev/null; then
    say "this is not Debian or Ubuntu, so make sure of its packages for: ${wanted[*]%%|*}"
    return
  fi

  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' |
    sed -n 's/^installed //p' | tr -s ', ' '\n')
  for choices in "${wanted[@]}"; do
    if ! grep -qFx "${choices//|/$'\n'}" <<<"$installed"; then
      missing+=("$choices")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  say "missing: ${missing[*]%%|*}"
  as_root apt-get update -qq >&2 || say "apt-get update failed; going on with the lists that are here"
  for choices in "${missing[@]}"; do
    chosen+=("$(first_available "$choices")")
  done
  say "installing: ${chosen[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${chosen[@]}" >&2
  # What CMake looked for and did not find may be here now.
  rm -f build/build.ninja
}

# Prints a folder that holds the libraries of the AArch64 worker. apt fetches them with lists of its own, so the
# system gains no architecture and no package.
make_sysroot() {
  local folder=$cache_folder/aarch64-sysroot file link
  if [[ $(cat "$folder/packages" 2>/dev/null) != "${sysroot_packages[*]}" ]]; then
    say "unpacking libraries for AArch64 into $folder"
    rm -rf "$folder"
    mkdir -p "$folder"/apt/{lists,archives}/partial
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
      -o "Dir::State::Lists=$folder/apt/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$folder/apt"
      -o Debug::NoLocking=1)
    "${apt[@]}" update >&2 || say "some of apt's sources have nothing for arm64"
    "${apt[@]}" install -y --download-only --no-install-recommends "${sysroot_packages[@]}" >&2 || return
    # The cross compiler has its own C library.
    for file in "$folder"/apt/archives/*.deb; do
      [[ ${file##*/} =~ ^(libc6|libc-|linux-libc|libgcc|libstdc) ]] || dpkg-deb -x "$file" "$folder" || return
    done
    # Debian 12 keeps some in /lib, behind links that would lead to this machine's own.
    [[ ! -d $folder/lib ]] || cp -a "$folder/lib/." "$folder/usr/lib"
    while IFS= read -r -d '' link; do
      ln -sf "$(basename "$(readlink "$link")")" "$link"
    done < <(find "$folder/usr/lib" -name '*.so' -lname '/*' -print0)
    rm -rf "$folder/apt"
    echo "${sysroot_packages[*]}" >"$folder/packages"
  fi
  echo "$folder"
}

# Prints the folder of the Python environment NAME, after bringing it up to date with a requirements file.
make_venv() {
  local folder=$cache_folder/$1-venv
  if ! cmp -s "$2" "$folder/requirements.txt" || [[ ! -x $folder/bin/python ]]; then
    say "installing $2 into $folder"
    [[ -x $folder/bin/pip && -x $folder/bin/python ]] || python3 -m venv --clear "$folder" >&2 || return
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check -r "$2" >&2 || return
    cp "$2" "$folder/requirements.txt"
  fi
  echo "$folder"
}
