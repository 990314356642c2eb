# shellcheck shell=bash
# Prepares what the wheels are built with, in build/wheel-tools. Sourced by scripts/wheels, from the repository's root.
#
# manylinux_2_28 allows glibc 2.28 and the libstdc++ of GCC 7. So the compiler and the C libraries come from conda-forge,
# which builds for an old glibc, and every C++ library but Qt is compiled here and linked statically.

tools=$PWD/build/wheel-tools
qt_release=6.8.3

# conda_environment NAME ARGUMENT...
conda_environment() {
    local place=$tools/$1
    [[ -f $place/installed ]] && return
    echo "Installing with micromamba, into $place: ${*:2}" >&2
    rm -rf "$place"
    micromamba create --yes --prefix "$place" --channel conda-forge "${@:2}" >/dev/null
    touch "$place/installed"
}

install_python_tools() {
    [[ -x $tools/python/bin/auditwheel ]] && return
    local packages=('scikit-build-core~=1.2' 'auditwheel~=6.8' 'patchelf~=0.17.2')
    echo "Installing with pip, into $tools/python: ${packages[*]}" >&2
    /usr/bin/python3 -m venv --clear "$tools/python"
    "$tools/python/bin/pip" install --quiet "${packages[@]}"
}

# Debian's sources of the same releases that the other builds link. The machine's own lists of packages stay as they are.
fetch_sources() {
    local place=$tools/sources
    [[ -f $place/installed ]] && return
    rm -rf "$place" && mkdir -p "$place/apt/partial"
    # shellcheck disable=SC2016 # These are apt's own fields.
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' |
        sort -u >"$place/sources.list"
    local apt=(apt-get -qq "-oDir::Etc::SourceList=$place/sources.list" -oDir::Etc::SourceParts=/dev/null
        "-oDir::State::Lists=$place/apt" "-oDir::Cache=$place/apt" "-oAPT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2
    (cd "$place" && "${apt[@]}" source fmtlib muparser qcustomplot re2 simdjson) >&2
    touch "$place/installed"
}

# static_library NAME SOURCE_DIRECTORY CMAKE_ARGUMENT...
static_library() {
    local place=$tools/libraries/$1
    [[ -f $place/installed ]] && return
    cmake -G Ninja -B "$place" -S "$2" --toolchain "$PWD/packaging/toolchain.cmake" --install-prefix "$tools/static" \
        --log-level=WARNING -Wno-dev -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' \
        -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF "${@:3}" >&2
    cmake --build "$place" --parallel "$(nproc)" --target install >/dev/null
    touch "$place/installed"
}

prepare_for_command() {
    install_python_tools
    conda_environment compiler gxx_linux-64=12.4 sysroot_linux-64=2.28 cli11=2.3.2 nlohmann_json=3.11.2 \
        libboost-headers=1.82 elfutils=0.191 isa-l=2.31 libsqlite=3.46 libunwind=1.6.2 libutf8proc=2.8 xxhash=0.8.2 \
        zstd=1.5.6 zlib xz
    rm -f "$tools/compiler/include/iconv.h" # It would hide the C library's.
    # The compiler would write its own directory into every library's search path.
    sed -i 's/%{!static:-rpath [^}]*}//' "$tools"/compiler/lib/gcc/*/*/specs
    fetch_sources
    static_library fmt "$tools"/sources/fmtlib-*/ -DFMT_TEST=OFF -DFMT_DOC=OFF
    static_library muparser "$tools"/sources/muparser-*/ -DENABLE_SAMPLES=OFF -DENABLE_OPENMP=OFF
    mkdir -p "$tools/static/include" && cp -ru /usr/include/protozero "$tools/static/include" # It is all headers.
    # Only its Makefile makes the tables that Debian leaves out.
    make --silent --jobs "$(nproc)" -C "$tools"/sources/re2-*/ REBUILD_TABLES=1 prefix="$tools/static" \
        CXX="$tools/compiler/bin/$(uname -m)-conda-linux-gnu-g++" CXXFLAGS='-O2 -fPIC' static-install >/dev/null
    static_library simdjson "$tools"/sources/simdjson-*/ -DSIMDJSON_DEVELOPER_MODE=OFF
}

# conda-forge's Qt has the headers and moc, but needs a new libstdc++. So the wheel carries the libraries of Qt's own build
# of that release, which its Python binding brings.
prepare_for_window() {
    conda_environment qt qt6-main=$qt_release libgl-devel
    # xkbcommon must find the tables of dead keys where desktops keep them.
    conda_environment desktop --relocate-prefix /usr dbus libegl libxkbcommon xcb-util-cursor xcb-util-image \
        xcb-util-keysyms xcb-util-renderutil xcb-util-wm xorg-libx11
    [[ -d $tools/qt-runtime/PySide6 ]] ||
        "$tools/python/bin/pip" install --quiet --no-deps --no-compile --target "$tools/qt-runtime" \
            PySide6-Essentials==$qt_release
    static_library qcustomplot packaging/qcustomplot -DSOURCES="$(echo "$tools"/sources/qcustomplot-*/)"
}
