#!/usr/bin/env bash
# Trains the checker that ships, and saves it as WORK/adapter/adapter.pt.
#
#   examples/checker.sh DATA WORK [more fairseq-train flags]
#
# DATA holds the files that docs/checking.md lists. BASE names the model to start from.
# SHARE is the share of the rows to train on (1), and EPOCHS the passes over them (1).
[ $# -ge 2 ] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2; exit 2; }
DATA=$1 WORK=$2 BASE=${BASE:-google/flan-t5-base}
shift 2
source "$(dirname "$0")/recipe.sh"

depends_on "$(contents "$DATA/checks" "$REPO/examples/checks/written")"
stage rows python "$REPO/examples/checks/rows.py" "$DATA" --share "${SHARE:-1}" --output "$WORK/rows"
stage start gsum convert "$BASE" --prefix "" --output "$WORK/start"
stage prepare gsum prepare --train "$WORK/rows/train.jsonl" --valid "$WORK/rows/valid.jsonl" \
    --guidance none --tokenizer "$WORK/start" --output "$WORK/bin"

UPDATES=$((($(wc -l <"$WORK/rows/train.jsonl") + 15) / 16 * ${EPOCHS:-1}))
stage train fairseq-train "$WORK/bin" "${PLUGIN[@]}" --arch guided_transformer \
    --finetune-from-model "$WORK/start/model.pt" --lora-rank 8 --lora-skip-layers 4 \
    --criterion fused_cross_entropy --dropout 0 --attention-dropout 0 --activation-dropout 0 \
    --optimizer fused_adamw --lr 6e-4 --clip-norm 1 --batch-size 8 --update-freq 2 \
    --required-batch-size-multiple 1 --lr-scheduler polynomial_decay --warmup-updates 15 \
    --total-num-update "$UPDATES" --max-update "$UPDATES" --max-source-positions 1024 \
    --save-dir "$WORK/model" --save-interval-updates 100 --keep-interval-updates 1 \
    --no-epoch-checkpoints --num-workers 0 "$@"
quick_stage adapter gsum convert "$WORK/model/checkpoint_last.pt" --base "$BASE" --output "$WORK/adapter"
