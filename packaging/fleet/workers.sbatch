#!/usr/bin/env bash
# Turns a Slurm allocation into a fleet's workers, one on each node, for every GPU that the node was given:
#   sbatch --nodes 8 --gpus-per-node 4 --time 2:00:00 workers.sbatch KEY CREDS [WORKER'S OPTION...]
# Every node must be able to read the file CREDS. At the time limit, the workers hand their jobs back.
#SBATCH --job-name=ridgeline
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
set -euo pipefail

if (($# < 2)); then
  echo "usage: sbatch [OPTION...] workers.sbatch KEY CREDS [WORKER'S OPTION...]" >&2
  exit 2
fi
key=$1
creds=$(readlink -f "$2")
shift 2

# One node's failure leaves the others running.
exec srun --ntasks-per-node=1 --cpu-bind=none --kill-on-bad-exit=0 --no-kill --wait=0 \
  "${RIDGELINE_WORKER:-ridgeline-worker}" --creds "$creds" --key "$key" "$@"
