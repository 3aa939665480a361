# Installs what is missing. The other scripts source this from the top of the repository.

tools="${XDG_CACHE_HOME:-$HOME/.cache}/flect-tools"
export PATH="$tools/node/bin:$HOME/.cargo/bin:$PATH"

is_mac() { [ "$(uname)" = Darwin ]; }

# Whether version $1 is at least $2.
at_least() { [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$2" ]; }

apt_install() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so install your system's equivalents of these yourself: $*" >&2
    return
  fi
  local missing=() package
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  local install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ${missing[*]}"
  if [ "$(id -u)" = 0 ]; then
    sh -c "$install"
  elif command -v sudo >/dev/null; then
    sudo sh -c "$install"
  else
    su - root -c "$install"
  fi
}

conda_install() {
  local prefix=$1
  shift
  if ! command -v micromamba >/dev/null; then
    # The installer is micromamba's own. With no terminal to ask on, it changes no shell profile.
    [ -x "$tools/micromamba" ] ||
      curl --proto '=https' -fsSL https://micro.mamba.pm/install.sh | BIN_FOLDER="$tools" INIT_YES=no CONDA_FORGE_YES=no bash
    PATH="$PATH:$tools"
  fi
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

need_rust() {
  local wanted
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  if at_least "$(rustc --version 2>/dev/null | cut -d' ' -f2)" "$wanted"; then
    return
  elif command -v rustup >/dev/null; then
    rustup toolchain install "$wanted"
    export RUSTUP_TOOLCHAIN=$wanted
  else
    curl --proto '=https' -fsSL https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain "$wanted"
  fi
}

need_node() {
  if ! at_least "$(node --version 2>/dev/null | tr -d v)" 26 || ! command -v npm >/dev/null; then
    conda_install "$tools/node" nodejs=26
  fi
}

# npm writes its own copy of the lock file last, so a newer copy means a finished, current install.
need_packages() {
  [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] ||
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund
}

need_build_tools() {
  if is_mac; then
    xcode-select -p >/dev/null 2>&1 || xcode-select --install
    until xcode-select -p >/dev/null 2>&1; do sleep 5; done
  else
    apt_install build-essential ca-certificates curl pkg-config libssl-dev libwebkit2gtk-4.1-dev xdg-utils
  fi
  need_rust
  need_node
}

# For the tests and the benchmark, which drive a real browser.
need_browser_tools() {
  need_node
  need_packages tests
  if is_mac; then
    [ -d "/Applications/Google Chrome.app" ] || tests/node_modules/.bin/playwright-core install chromium
  else
    apt_install chromium chromium-headless-shell
  fi
}
