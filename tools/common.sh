# What the project's scripts share. Source it.
# shellcheck shell=bash

root=$(realpath -- "$(dirname -- "${BASH_SOURCE[0]}")/..")
build=$(realpath -m -- "${CAMEO_BUILD_DIR:-$root/build}")
export CAMEO_BUILD_DIR=$build

# Where tools/setup unpacks what it does not install.
# shellcheck disable=SC2034
astronaut=$build/unpacked/astronaut.png swiftshader=$build/unpacked/vk_swiftshader_icd.json
# shellcheck disable=SC2034
dmabuf_driver=$build/unpacked/lvp_icd.json guest=$build/unpacked/guest arm_root=$build/unpacked/arm64

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

misuse() {
  say "$@"
  usage >&2
  exit 2
}

have() { command -v "$1" >/dev/null; }

# has_sha256 FILE SUM
has_sha256() { [[ -f $1 && $(sha256sum <"$1") == "$2 "* ]]; }

# Sets $scratch to a new folder inside the given one, and removes it at exit. A file that is
# renamed from there into the given folder appears whole or not at all.
make_scratch() {
  mkdir -p -- "$1"
  scratch=$(mktemp -d -- "$1/.cameo-XXXXXX")
  trap 'rm -rf -- "$scratch"' EXIT
}

# Prints the machine's own Debian mirror and release.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Label: Debian' | grep -E ' [a-z]+$'
}

# copy_tree FOLDER: copies the files that git does not ignore, as they are now.
copy_tree() {
  git -C "$root" rev-parse 2>/dev/null || die "$root is not a git checkout"
  mkdir -p -- "$1"
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -c -C "$root" --null --files-from - --ignore-failed-read | tar -x -C "$1"
}

# Fetches the models, with the given options, unless the user has named a folder of their own.
# shellcheck disable=SC2120
provide_models() {
  if [[ -z ${CAMEO_MODEL_DIR:-} ]]; then
    "$root/tools/fetch-models" "$@"
    export CAMEO_MODEL_DIR=$build/models
  fi
}

# Tells tests where the models, the picture and any third-party data are.
provide_test_files() {
  # shellcheck disable=SC2119
  provide_models
  if [[ -z ${CAMEO_TEST_DATA+set} && -d $root/../shared/data ]]; then
    CAMEO_TEST_DATA=$root/../shared/data
  fi
  [[ -z ${CAMEO_TEST_DATA:-} ]] || CAMEO_TEST_DATA=$(realpath -e -- "$CAMEO_TEST_DATA")
  CAMEO_MODEL_DIR=$(realpath -e -- "$CAMEO_MODEL_DIR")
  export CAMEO_TEST_DATA CAMEO_MODEL_DIR CAMEO_TEST_ASTRONAUT=$astronaut
}

# provide_conda FOLDER PACKAGE...: makes an environment from conda-forge, unless it is there. The
# caller may set $otherwise to another cure for a missing micromamba.
provide_conda() {
  local folder=$1
  shift
  if [[ $(cat "$folder/.packages" 2>/dev/null) == "$*" ]]; then return; fi
  have micromamba || die "an environment with $* is made by micromamba, which is missing." \
    "Install it${otherwise:+, or $otherwise}."
  rm -rf -- "$folder"
  micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
  echo "$*" >"$folder/.packages"
}

# Makes $peer a Python environment with TensorFlow, OpenCV and ffmpeg, unless it names one.
provide_peer() {
  if [[ -z ${peer:-} ]]; then
    peer=$build/peer
    local otherwise="name such an environment with --peer-env"
    provide_conda "$peer" python=3.11 tensorflow-cpu=2.19 py-opencv ffmpeg
  fi
  [[ -x $peer/bin/python ]] || die "$peer is no Python environment: it has no bin/python"
}

# Sets $drivers to the manifests of both software drivers.
find_drivers() {
  local lavapipe
  lavapipe=/usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json
  [[ -f $lavapipe ]] || lavapipe=/usr/share/vulkan/icd.d/lvp_icd.json
  [[ -f $lavapipe ]] || die "lavapipe is missing. Install mesa-vulkan-drivers."
  # shellcheck disable=SC2034
  drivers=$lavapipe:$swiftshader
  unset VK_DRIVER_FILES # It would override a list in VK_ICD_FILENAMES.
}

# Gives tests the software drivers, and a cache of their own.
provide_test_drivers() {
  find_drivers
  export VK_ICD_FILENAMES=$drivers CAMEO_TEST_DMABUF_ICD=$dmabuf_driver CAMEO_CACHE_DIR=$build/cache
}

use_validation_layer() {
  export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
  export VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
}

# Makes GStreamer load the built plugin, and keeps that out of the user's registry.
use_built_plugin() {
  export GST_PLUGIN_PATH=$build/plugin${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
  export GST_REGISTRY=$build/registry.bin
}
