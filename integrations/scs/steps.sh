# shellcheck shell=bash
# What build, test and time share. They run from the top of the checkout.
source integrations/scs/edit.sh

requirements=integrations/scs/requirements.txt
scs_version=$(grep -oP '^scs==\K\S+' "$requirements")
scs_hash=$(grep -oP 'sha256:\K\w+' "$requirements")

fail() {
    echo "$*" >&2
    exit 1
}

quietly() {
    local log
    log=$("$@" 2>&1) || fail "$log"$'\n'"$* failed"
}

# Unpacks the source package $1 as $2/source, in the place of an earlier build.
unpack() {
    sha256sum --check --status <<<"$scs_hash  $1" || fail "$1 is not the source package of scs $scs_version"
    rm -rf "${2:?}"/{source,objects}
    mkdir -p "$2/source"
    tar -xzf "$1" -C "$2/source" --strip-components 1 --no-same-owner
}

# Prints pkg-config's --cflags or --libs ($2) for the Meson build $1. The library is linked
# statically, so that what we build needs no path to it.
eigenkiln_flags() {
    PKG_CONFIG_PATH=$1/meson-uninstalled${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH} \
        pkg-config --static "$2" eigenkiln | sed 's/-leigenkiln/-l:libeigenkiln.a/; s/ *$//'
}

# Builds $1/source with SCS's own CMake files, and installs it in $1. Other arguments go to CMake.
install_scs() {
    quietly cmake -S "$1/source/scs_source" -B "$1/objects" -G Ninja \
        -DCMAKE_INSTALL_PREFIX="$1" -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
    quietly cmake --build "$1/objects" --target install
}

# Arguments: the source package and the folder to build in.
build_stock() {
    unpack "$1" "$2"
    install_scs "$2"
}

# Arguments: the same two, and Eigenkiln's Meson build.
build_ours() {
    local cflags libs
    cflags=$(eigenkiln_flags "$3" --cflags)
    libs=$(eigenkiln_flags "$3" --libs)
    unpack "$1" "$2"
    edit_scs "$2/source"
    CFLAGS="${CFLAGS-} $cflags" install_scs "$2" -DCMAKE_C_STANDARD_LIBRARIES="$libs"
}

# Prints the compiler's flags for our own C, against the SCS in $1.
own_flags() {
    echo "-std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers" \
        "-I. -Iinclude -isystem $1/include/scs"
}

# Builds $1/solve on the SCS in $1. The SDPA reader needs Eigenkiln's Meson build $2.
build_solver() {
    local flags libs
    read -ra flags <<<"$(own_flags "$1") $(eigenkiln_flags "$2" --cflags)"
    read -ra libs <<<"$(eigenkiln_flags "$2" --libs)"
    cc "${flags[@]}" integrations/scs/solve.c examples/admm/sdpa.c -o "$1/solve" \
        -L"$1/lib" -Wl,-rpath,"$1/lib" -lscsdir "${libs[@]}"
}
