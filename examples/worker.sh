#!/usr/bin/env bash
# One of the processes that torchrun or srun starts. It tells fairseq which one it is.
#
#   worker.sh COUNT train FLAGS...
#   worker.sh COUNT generate FOLDER FLAGS...    writes FOLDER/RANK/generate-test.txt
set -euo pipefail
count=$1 command=$2
shift 2
rank=${RANK:-${SLURM_PROCID:?start this with torchrun or srun}}
device=${LOCAL_RANK:-$SLURM_LOCALID}
started=${WORLD_SIZE:-${SLURM_STEP_NUM_TASKS:-$count}}
if [ "$started" != "$count" ]; then
    echo "GPUS is $count, but the launcher started $started processes. Make them the same." >&2
    exit 2
fi
# fairseq-generate shards by these too. It accepts --num-shards and --shard-id, and ignores them.
place=(--distributed-world-size "$count" --distributed-rank "$rank")

if [ "$command" = train ]; then
    # fairseq can read the launcher's variables itself, but not on a machine without a GPU.
    [ "$count" = 1 ] ||
        place+=(--distributed-init-method env:// --distributed-no-spawn --device-id "$device")
    exec fairseq-train "$@" "${place[@]}"
fi
# fairseq-generate takes the first GPU that it sees.
if [ "$count" != 1 ] && [ "${CUDA_VISIBLE_DEVICES-unset}" != "" ]; then
    visible=${CUDA_VISIBLE_DEVICES:-$(seq -s , 0 "$device")}
    CUDA_VISIBLE_DEVICES=$(cut -d , -f $((device + 1)) <<<"$visible")
    export CUDA_VISIBLE_DEVICES
fi
exec fairseq-generate "${@:2}" "${place[@]}" --results-path "$1/$rank"
