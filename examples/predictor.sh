#!/usr/bin/env bash
# Trains a BART to write a document's oracle keywords or relations, into WORK/model.
#
#   examples/predictor.sh keywords|relations TRAIN VALID WORK [more fairseq-train flags]
#
# SMALL=1     a few updates of bart-base, to try the recipe on a laptop
# BART        the model to start from (default facebook/bart-large)
# TOP         how many keywords or relations it learns to write at most (default 10 or 5)
# GPUS        how many train together (default 1); the total batch stays the same
usage() { sed -n '2,9s/^# \{0,1\}//p' "$0" >&2; exit 2; }
[ $# -ge 4 ] || usage
KIND=$1 TRAIN=$2 VALID=$3 WORK=$4
shift 4
case $KIND in
    keywords) TOP=${TOP:-10} LONGEST=$((6 * TOP)) ;;
    relations) TOP=${TOP:-5} LONGEST=$((28 * TOP)) ;;
    *) usage ;;
esac
source "$(dirname "$0")/recipe.sh"

if [ -n "${SMALL:-}" ]; then
    BART=${BART:-facebook/bart-base} ARCH=guided_bart_base UPDATES=3 LONGEST=20
    SIZE=(--warmup-updates 1 --batch-size 1 --max-source-positions 64 --no-save-optimizer-state)
else
    BART=${BART:-facebook/bart-large} ARCH=guided_bart_large UPDATES=20000 GPUS=${GPUS:-1}
    SIZE=(--warmup-updates 500 --max-tokens 2048 --update-freq $((GPUS < 32 ? 32 / GPUS : 1))
        --distributed-world-size "$GPUS" --precision bf16)
fi

depends_on "$(contents "$TRAIN" "$VALID")"
stage oracle-train gsum guide "$KIND" "$TRAIN" --oracle --top "$TOP" --output "$WORK/train.jsonl"
stage oracle-valid gsum guide "$KIND" "$VALID" --oracle --top "$TOP" --output "$WORK/valid.jsonl"
# The oracle's guidance is the target, and the predictor itself is unguided.
stage prepare gsum prepare --train "$WORK/train.jsonl" --valid "$WORK/valid.jsonl" \
    --target-field guidance --guidance none --tokenizer "$BART" --output "$WORK/bin"
stage convert gsum convert "$BART" --start identity --output "$WORK/start"
stage train fairseq-train "$WORK/bin" "${PLUGIN[@]}" --arch "$ARCH" \
    --finetune-from-model "$WORK/start/model.pt" --save-dir "$WORK/model" --no-epoch-checkpoints \
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1 \
    --dropout 0.1 --attention-dropout 0.1 \
    --optimizer adam --adam-betas '(0.9, 0.999)' --weight-decay 0.01 --clip-norm 0.1 \
    --lr 3e-5 --lr-scheduler polynomial_decay --total-num-update "$UPDATES" --max-update "$UPDATES" \
    --summary-settings "{\"beam\": 4, \"lenpen\": 1.0, \"min_len\": 2, \"max_len\": $LONGEST}" \
    "${SIZE[@]}" "$@"
quick_stage predict gsum summarize "$VALID" --model "$WORK/model" --no-guidance --raw \
    --precision fp32 --output "$WORK/predicted.txt"
echo "The model's own $KIND for $VALID (--raw, in fp32), against the oracle's:" >&2
gsum score "$WORK/predicted.txt" "$WORK/valid.jsonl" --target-field guidance
