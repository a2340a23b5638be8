#!/usr/bin/env bash
# Trains the answer writer that ships, and saves it as WORK/adapter/adapter.pt.
#
#   examples/answer_writer.sh DATA WORK [more fairseq-train flags]
#
# DATA holds the files that docs/answer_writer.md lists. BASE names the model to start from.
# SCALE multiplies the number of training rows (1), and EPOCHS the passes over them (1).
[ $# -ge 2 ] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2; exit 2; }
DATA=$1 WORK=$2 BASE=${BASE:-google/flan-t5-base}
shift 2
source "$(dirname "$0")/recipe.sh"

depends_on "$(contents "$DATA" "$REPO/examples/answers/written")"
stage rows python "$REPO/examples/answers/rows.py" "$DATA" --scale "${SCALE:-1}" --output "$WORK/rows"
stage start gsum convert "$BASE" --output "$WORK/start"
stage prepare gsum prepare --train "$WORK/rows/train.jsonl" --valid "$WORK/rows/loss.jsonl" \
    --focus-field topic --tokenizer "$WORK/start" --output "$WORK/bin"

# Rows of one length are mostly of one kind, so an update takes two batches.
UPDATES=$((($(wc -l <"$WORK/rows/train.jsonl") + 7) / 8 * ${EPOCHS:-1}))
stage train fairseq-train "$WORK/bin" "${PLUGIN[@]}" --arch guided_transformer \
    --finetune-from-model "$WORK/start/model.pt" --lora-rank 8 --lora-skip-layers 4 --strength 0.1 \
    --criterion fused_cross_entropy --dropout 0 --attention-dropout 0 --activation-dropout 0 \
    --optimizer fused_adamw --lr 1e-3 --clip-norm 1 --batch-size 4 --update-freq 2 \
    --required-batch-size-multiple 1 --lr-scheduler polynomial_decay --warmup-updates 10 \
    --total-num-update "$UPDATES" --max-update "$UPDATES" \
    --max-source-positions 1024 --max-guidance-positions 128 --max-target-positions 128 \
    --summary-settings '{"beam": 1, "min_len": 1, "max_len": 100, "no_repeat_ngram_size": 0}' \
    --save-dir "$WORK/model" --save-interval-updates 100 --keep-interval-updates 1 \
    --no-epoch-checkpoints --num-workers 0 "$@"
quick_stage adapter gsum convert "$WORK/model/checkpoint_last.pt" --base "$BASE" --output "$WORK/adapter"
