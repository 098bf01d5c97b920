# shellcheck shell=bash
# Installing packages and building, for contrib/quickstart, tests/run and .ci/run.

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# listed_packages GROUP...: those of the groups that no program on the system stands in for.
listed_packages() {
    local group package program
    while read -r group package program; do
        [[ " $* " == *" $group "* && -n $package ]] || continue
        [[ -n $program && (-x /usr/bin/$program || -x /usr/local/bin/$program) ]] || echo "$package"
    done <"$SOURCE_DIR/contrib/packages"
}

# install_packages GROUP...: uses sudo only if something is missing.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. If a step fails, see contrib/packages for what it needs." >&2
        return
    fi
    for package in $(listed_packages "$@"); do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get -qq update || echo "Going on with the package lists as they are." >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >&2 </dev/null ||
        die "could not install: ${missing[*]}"
}

# `make distcheck` has read-only sources, and names another place.
DOWNLOADS=${SENTVIBE_TEST_DOWNLOADS:-$SOURCE_DIR/build}

# The test runners and linters that Debian lacks. The date pins what they depend on, as a lockfile
# would, but names no registry. All builds share one copy.
NODE_PACKAGES=(--before=2025-06-01 c8@10.1.3 eslint@8.57.1 jest@29.7.0 mocha@10.8.2 nyc@15.1.0
    pnpm@10.11.0 prettier@3.5.3 tape@5.9.0 typescript@5.8.3 vitest@2.1.9)
NODE_CACHE=$DOWNLOADS/npm-$(cksum <<<"${NODE_PACKAGES[*]}" | cut -d' ' -f1)

# What tests drive the servers with: the official MCP clients, of the revisions with a handshake and
# of those without, and a browser's driver: the last that runs on Debian 12's Node.js 18.
CLIENT_PACKAGES=(--before=2026-12-25 @modelcontextprotocol/client@2.6.0
    @modelcontextprotocol/sdk@1.32.3 playwright-core@1.61.1)
CLIENT_CACHE=$DOWNLOADS/npm-$(cksum <<<"${CLIENT_PACKAGES[*]}" | cut -d' ' -f1)

# A real agent. It is newer than the runners' date, and pins the one package that it depends on.
CODEX_VERSION=0.177.3
CODEX_PREFIX=$DOWNLOADS/codex-$CODEX_VERSION

# install_once DIR FUNCTION: an installed DIR is only read, so any user may ask for it.
install_once() (
    [[ ! -e $1/complete ]] || return 0
    { mkdir -p "$1" && exec 9>"$1/lock" && flock 9; } || die "cannot install into $1: run tests/run"
    [[ ! -e $1/complete ]] || return 0
    "$2" >&2 </dev/null || die "npm could not fill $1: run tests/run where it reaches its registry"
    : >"$1/complete"
)

npm_install() {
    local options=(--no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error)
    # Left to itself, npm tries an absent registry for minutes, and a test would seem to hang.
    [[ ! -v BATS_TEST_FILENAME ]] || options+=(--fetch-retries=0 --fetch-timeout=10000)
    npm install "${options[@]}" "$@"
}

fetch_runners() {
    echo "Installing ${NODE_PACKAGES[*]:1}"
    npm_install --prefix "$NODE_CACHE" "${NODE_PACKAGES[@]}"
}

fetch_clients() {
    echo "Installing ${CLIENT_PACKAGES[*]:1}"
    npm_install --prefix "$CLIENT_CACHE" "${CLIENT_PACKAGES[@]}"
}

# The program itself is in an optional package, whose failure npm passes over in silence.
fetch_codex() {
    echo "Installing @openai/codex@$CODEX_VERSION"
    npm_install --global --prefix "$CODEX_PREFIX" "@openai/codex@$CODEX_VERSION" &&
        [[ -n $(find "$CODEX_PREFIX" -path '*/vendor/*' -type f -name codex) ]]
}

install_codex() {
    install_once "$CODEX_PREFIX" fetch_codex
}

install_runners() {
    install_once "$NODE_CACHE" fetch_runners
}

install_clients() {
    install_once "$CLIENT_CACHE" fetch_clients
}

install_node_packages() {
    install_runners && install_clients && install_codex
}

bootstrap() {
    [[ -x $SOURCE_DIR/configure ]] || autoreconf --install "$SOURCE_DIR" || die "autoreconf failed"
}

# configure_build DIR [OPTION...]: with no options, DIR keeps those that it was last given.
configure_build() {
    bootstrap
    mkdir -p "$1"
    if [[ $# == 1 && -x $1/config.status ]]; then
        # Packages may have come since, such as cmocka after the quick start.
        (cd "$1" && ./config.status --quiet --recheck && ./config.status --quiet) >/dev/null
    else
        (cd "$1" && "$SOURCE_DIR/configure" --quiet "${@:2}")
    fi || die "configure failed; see $1/config.log"
}

# build DIR [TARGET...]
build() {
    echo "Building in $1" >&2
    make -C "$1" -j"$(nproc)" "${@:2}" >/dev/null ||
        die "the build failed"
}
