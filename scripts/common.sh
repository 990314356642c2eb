# shellcheck shell=bash
# Sourced by the other scripts, from the repository's root.

build_packages=(g++ cmake ninja-build pkgconf ccache qt6-base-dev qt6-qpa-plugins libqcustomplot-dev
    nlohmann-json3-dev libsimdjson-dev libisal-dev libzstd-dev libxxhash-dev libutf8proc-dev libre2-dev libmuparser-dev
    libcli11-dev libfmt-dev libboost-dev libsqlite3-dev libprotozero-dev libdw-dev libunwind8
    qt6-svg-dev fonts-dejavu-core fonts-inter fonts-jetbrains-mono bootstrap-icons python3-fonttools)
# For the tests of remote launchers, the exporter and the system's theme.
# shellcheck disable=SC2034 # The scripts that source this use it.
test_packages=(openssh-client libnss-wrapper libwrap0 python3 dbus-daemon dbus-session-bus-common)

# Installs those of the given Debian packages that are missing, and says so first.
install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "Not a Debian system: install the equivalents of these yourself: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing with apt-get: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Installing openssh-server would start a daemon, so the tests' own sshd is only unpacked, into the build.
unpack_sshd() {
    local folder=build/test-tools
    [[ -x /usr/sbin/sshd || -x $folder/usr/sbin/sshd ]] && return
    command -v apt-get >/dev/null || return 0
    mkdir -p "$folder"
    (cd "$folder" && apt-get download -qq openssh-server && dpkg-deb -x openssh-server_*.deb . && rm openssh-server_*.deb) >&2 ||
        echo "Could not fetch sshd, so the tests over ssh will skip." >&2
}

# Builds the given targets, or everything, into build/bin.
build() {
    install_missing "${build_packages[@]}"
    [[ -f build/build.ninja && -z ${CI:-} ]] || cmake --preset release >&2
    cmake --build --preset release --parallel "$(nproc)" ${1:+--target "$@"} >&2
}

# Where the PyTorch and Triton that tests/python/NAME.txt pins are kept, for all checkouts. Another pin gets another place.
torch_environment() {
    echo "${XDG_CACHE_HOME:-$HOME/.cache}/kernelscope-tests/$1-$(sha256sum <"tests/python/$1.txt" | cut -c1-12)"
}

# Where the packages for the tests of the Python module are kept.
module_environment() {
    echo "${XDG_CACHE_HOME:-$HOME/.cache}/kernelscope-tests/module-$(sha256sum <tests/module/requirements.txt | cut -c1-12)"
}

# install_with_pip PLACE REQUIREMENTS
install_with_pip() {
    [[ -f $1/installed ]] && return
    install_missing python3-venv python3-dev
    echo "Installing with pip, into $1: $(xargs <"$2")" >&2
    /usr/bin/python3 -m venv --clear "$1"
    "$1/bin/pip" install --quiet --no-compile --no-cache-dir --requirement "$2"
    touch "$1/installed"
}

# Where a release of Python is kept for the stack walker's tests.
python_environment() {
    echo "${XDG_CACHE_HOME:-$HOME/.cache}/kernelscope-tests/python-$1"
}

install_pythons() {
    local release place
    command -v micromamba >/dev/null || return 0
    for release in 3.10 3.11 3.12 3.13 3.14; do
        place=$(python_environment $release)
        [[ -x $place/bin/python3 ]] && continue
        echo "Installing with micromamba, into $place: python=$release" >&2
        micromamba create --quiet --yes --prefix "$place" --channel conda-forge python=$release >&2
    done
}
