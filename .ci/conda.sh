# shellcheck shell=bash
# Sourced by the scripts that want a program from conda-forge.

# from_conda_forge NAME PACKAGE...
# Installs the packages once, in the user's cache, and prints the folder that has their programs.
# Where that cannot be done, it says so and fails.
from_conda_forge() {
    local name=$1 prefix
    shift
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/komrad-ci/$name-$(echo "$*" | cksum | cut -d' ' -f1)
    if [[ ! -e $prefix/installed ]]; then
        if ! command -v micromamba > /dev/null; then
            echo "skipped $name: it needs micromamba" >&2
            return 1
        fi
        if ! micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2; then
            echo "skipped $name: micromamba cannot install $*" >&2
            return 1
        fi
        touch "$prefix/installed"
    fi
    echo "$prefix/bin"
}
