#!/bin/sh
# Remakes the screenshots in this folder from real studies. Run `./dev build` first; it takes about a minute.
set -eu

images=$(cd "$(dirname "$0")" && pwd)
bin=$images/../../build/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export RIDGELINE_DB="$scratch/library.db" XDG_CONFIG_HOME="$scratch" QT_QPA_PLATFORM=offscreen

"$bin/ridgeline" tune conv2d ic=128 h=28 w=28 oc=128 kh=3 kw=3 pad=1 const=W --threads 1 --time 8
"$bin/ridgeline" tune dense m=128 n=1024 k=1024 const=W --threads 1 --time 8
"$bin/ridgeline" tune matmul m=512 n=512 k=512 --threads 1 --time 30
for theme in dark light; do
  "$bin/ridgeline-gui" --theme "$theme" --size 1440x880 --screenshot "$images/live-$theme.png"
done
