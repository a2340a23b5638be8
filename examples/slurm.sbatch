#!/usr/bin/env bash
# Any GSum recipe on a Slurm cluster, with one task a GPU. Every node must see the checkout and WORK.
#
#   sbatch examples/slurm.sbatch examples/cnn_dm.sh RAW WORK [more fairseq-train flags]
#
# Submit it again after a time limit: it goes on from the last checkpoint.
#SBATCH --job-name=gsum
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=24:00:00
set -euo pipefail

MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
# Jobs that share a node get different ports.
export MASTER_ADDR MASTER_PORT=${MASTER_PORT:-$((20000 + SLURM_JOB_ID % 10000))}
export GPUS=$((SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE)) LAUNCHER="srun --kill-on-bad-exit=1"
exec "$@"
