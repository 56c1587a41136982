# shellcheck shell=bash
# Sourced by .ci/check-windows. It sets up, once, what it takes to build for Windows and run the result on
# Debian: MinGW, Wine, Rust's standard library and a Windows git. It needs root.

kit=${XDG_CACHE_HOME:-$HOME/.cache}/komrad-ci/windows
mingw=x86_64-w64-mingw32
target=x86_64-pc-windows-gnu

# once STEP: runs the function STEP, unless it has run to its end before.
once() {
    [[ ! -e $kit/$1.done ]] || return 0
    echo "== $1" >&2
    mkdir -p "$kit"
    "$1"
    touch "$kit/$1.done"
}

install_mingw() {
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        debootstrap jq make gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev
}

# Rust's programs need a newer Wine than Debian 12 has, so Debian 13 gets a folder of its own.
install_wine() {
    rm -rf "$kit/debian"
    debootstrap --variant=minbase --include=wine,wine64 trixie "$kit/debian" > /dev/null
}

# build_std PREFIX: adds the target to conda-forge's Rust there, which has its standard library as source only.
build_std() (
    PATH=$1/bin:$PATH
    rustlib=$1/lib/rustlib
    rm -rf "$kit/std"
    cargo new --quiet --vcs none --name empty "$kit/std"
    RUSTC_BOOTSTRAP=1 cargo build --quiet -Zbuild-std=std,test --release --target "$target" \
        --manifest-path "$kit/std/Cargo.toml" --target-dir "$kit/std/target"
    mkdir -p "$rustlib/$target/lib"
    cp "$kit/std/target/$target"/release/deps/*.rlib "$rustlib/$target/lib"
    for object in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --target "$target" --emit=obj -o "$rustlib/$target/lib/$object.o" \
            "$rustlib/src/rust/library/rtstartup/$object.rs"
    done
    touch "$rustlib/$target/finished"
)

# Git's own Windows port, from Debian's source package.
build_git() {
    local source=$kit/debian/usr/src/git
    rm -rf "$source" "$kit/git"
    mkdir -p "$source" "$kit/git/mingw64/bin"
    sed -n 's/^deb /deb-src /p' "$kit/debian/etc/apt/sources.list" > "$kit/debian/etc/apt/sources.list.d/source.list"
    chroot "$kit/debian" sh -c 'cd /usr/src/git && apt-get update -qq && apt-get source -qq --download-only git'
    tar -xf "$source"/git_*.orig.tar.xz --strip-components 1 -C "$source"
    make -s -j"$(nproc)" -C "$source" git.exe uname_S=MINGW MSYSTEM=MINGW64 CC=$mingw-gcc AR=$mingw-ar \
        RC="$mingw-windres -O coff" CFLAGS=-O0 LDFLAGS='-static -s' \
        NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 USE_LIBPCRE=
    cp "$source/git.exe" "$kit/git/mingw64/bin"
}

create_windows() {
    in_debian "$PWD" wineboot --init
    in_debian "$PWD" winecfg -v win10
    in_debian "$PWD" wineserver --wait
}

# in_debian FOLDER COMMAND...: runs the command in Debian 13, which sees the kit and that folder, and starts there.
in_debian() {
    mkdir -p "$kit/wine" "$kit/run"
    # shellcheck disable=SC2016
    unshare --mount bash -ec '
        root=$1/debian
        for shared in /proc /dev "$1"/{git,run,wine} "$2"; do
            mkdir -p "$root$shared"
            mount --rbind "$shared" "$root$shared"
        done
        exec chroot "$root" env -i -C "$2" PATH=/usr/bin LANG=C.UTF-8 HOME=/root XDG_RUNTIME_DIR="$1/run" \
            WINEPREFIX="$1/wine" WINEPATH="Z:$1/git/mingw64/bin" WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= "${@:3}"
    ' - "$kit" "$@"
}
