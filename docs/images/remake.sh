#!/bin/sh
# Remakes the screenshots in this folder from real studies. Run `./dev build` first.
#
#   remake.sh FOLDER [live|kernel|space|compare|bandwidth|timeline|library|network|range|devices]...
#
# FOLDER holds the recorded spaces (*.json.gz) that docs/window.md credits. Comparing them takes several minutes.
# The network is the ONNX file that $MODEL names, which in the docs is SqueezeNet.
set -eu

spaces=${1:?give the folder of recorded spaces}
shift
[ $# -gt 0 ] || set -- live kernel space compare bandwidth timeline library network range devices

images=$(cd "$(dirname "$0")" && pwd)
bin=$images/../../build/bin
scratch=$(mktemp -d)
started=
# shellcheck disable=SC2086  # It is a list of ids.
trap '[ -z "$started" ] || kill $started; wait; rm -rf "$scratch"' EXIT
export RIDGELINE_DB="$scratch/library.db" XDG_CONFIG_HOME="$scratch" QT_QPA_PLATFORM=offscreen

shoot() {
  name=$1
  shift
  "$bin/ridgeline-gui" --theme "${name#*-}" --size 1440x880 --screenshot "$images/$name.png" "$@"
}

for picture; do
  case $picture in
    live)
      "$bin/ridgeline" tune conv2d ic=128 h=28 w=28 oc=128 kh=3 kw=3 pad=1 const=W --threads 1 --time 4
      "$bin/ridgeline" tune dense m=128 n=1024 k=1024 const=W --threads 1 --time 4
      "$bin/ridgeline" tune conv2d ic=512 h=7 w=7 oc=512 kh=3 kw=3 pad=1 const=W --threads 1 --time 20 \
        --no-transfer
      shoot live-dark
      shoot live-light
      ;;
    kernel)
      "$bin/ridgeline" tune conv2d ic=128 h=28 w=28 oc=128 kh=3 kw=3 pad=1 const=W --threads 1 --time 10 \
        --strategy ga --no-transfer
      shoot kernel-dark --view kernel
      ;;
    library)
      "$bin/ridgeline" tune conv2d ic=64 h=56 w=56 oc=64 kh=3 kw=3 pad=1 const=W --threads 1 --time 3
      "$bin/ridgeline" tune dense m=128 n=1024 k=1024 const=W --threads 1 --time 3
      "$bin/ridgeline" tune "$images/../../resources/examples/transpose.c" --time 3
      "$bin/ridgeline" tune matmul m=384 n=384 k=384 --threads 1 --trials 2 --strategy random --no-transfer
      "$bin/ridgeline" tune matmul m=384 n=384 k=384 --threads 1 --trials 8 --strategy random --no-transfer
      "$bin/ridgeline" tune matmul m=384 n=384 k=384 --threads 1 --time 3
      shoot library-dark --view library
      ;;
    network)
      "$bin/ridgeline" tune "${MODEL:?give the ONNX file of the network}" --time "${MODEL_SECONDS:-600}"
      shoot network-dark
      ;;
    range)
      "$bin/ridgeline" tune dense m=1..512 n=768 k=768 const=W --threads 1 --time 30
      shoot range-dark
      ;;
    devices)
      "$bin/ridgeline" fleet serve --dir "$scratch/fleet" --port 0 &
      started="$started $!"
      sleep 2
      "$bin/ridgeline" fleet use --creds "$scratch/fleet/client.creds"
      for worker in epyc:cpu:node1 epyc:cpu:node2 pocl:opencl:node3; do
        "$bin/ridgeline" worker --creds "$scratch/fleet/worker.creds" --key "${worker%%:*}" \
          --device "$(echo "$worker" | cut -d: -f2)" --name "${worker##*:}" &
        started="$! $started"
      done
      sleep 2
      "$bin/ridgeline" tune matmul m=256 n=256 k=256 --threads 1 --device fleet:epyc --time 12 &
      study=$!
      sleep 7
      shoot devices-dark --view devices
      wait "$study"
      ;;
    space) shoot space-dark "$spaces/convolution_milo_A100.json.gz" --filter 'time<=0.9ms' ;;
    compare) shoot compare-dark "$spaces"/*.json.gz --view compare ;;
    timeline) shoot timeline-dark "$images/../../resources/examples/profile/pipeline.json" ;;
    bandwidth)
      "$bin/ridgeline" bandwidth --device opencl:0 --pattern cache
      "$bin/ridgeline" bandwidth --device opencl:0 --xo 256
      shoot bandwidth-dark
      ;;
    *)
      echo "remake.sh: no picture is called $picture" >&2
      exit 2
      ;;
  esac
done
