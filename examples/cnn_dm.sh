#!/usr/bin/env bash
# CNN/Daily Mail, from .story files to ROUGE, with the settings of GSum's BART model.
#
#   examples/cnn_dm.sh RAW WORK [more fairseq-train flags]
#
# SMALL=1     a few updates of bart-base, to try the recipe on a laptop
# GUIDANCE    sentences (default), keywords, relations, retrieved, several with commas, or none
# START       steering (default), identity, or random as in the paper
# GPUS        how many train together (default 1); the total batch stays the paper's
[ $# -ge 2 ] || { sed -n '2,9s/^# \{0,1\}//p' "$0" >&2; exit 2; }
RAW=$1 WORK=$2
shift 2
source "$(dirname "$0")/recipe.sh"

if [ -n "${SMALL:-}" ]; then
    BART=${BART:-facebook/bart-base} ARCH=guided_bart_base UPDATES=3
    SIZE=(--warmup-updates 1 --batch-size 1 --max-source-positions 256 --no-save-optimizer-state)
    LENGTH=(--min-len 10 --max-len-b 40)
else
    BART=${BART:-facebook/bart-large} ARCH=guided_bart_large UPDATES=20000 GPUS=${GPUS:-1}
    # The authors' 2,048 tokens a step count the source alone; ours count its guidance too.
    SIZE=(--warmup-updates 500 --max-tokens 2304 --update-freq $((GPUS < 32 ? 32 / GPUS : 1))
        --distributed-world-size "$GPUS" --precision bf16)
    LENGTH=(--min-len 55 --max-len-b 140)
fi
GUIDANCE=${GUIDANCE:-sentences}
[ "$GUIDANCE" != none ] || START=identity

stage rows python "$REPO/preprocess/cnn_dm.py" "$RAW" --output "$WORK/rows"
TEST=$WORK/rows/test.jsonl
if [ ! -s "$TEST" ]; then
    echo "$RAW has no test stories, so the validation stories are decoded and scored." >&2
    TEST=$WORK/rows/valid.jsonl
fi
stage prepare gsum prepare --train "$WORK/rows/train.jsonl" --valid "$WORK/rows/valid.jsonl" \
    --test "$TEST" --guidance "$GUIDANCE" --tokenizer "$BART" --output "$WORK/bin"
stage convert gsum convert "$BART" --start "${START:-steering}" --output "$WORK/start"
stage train fairseq-train "$WORK/bin" "${PLUGIN[@]}" --arch "$ARCH" \
    --finetune-from-model "$WORK/start/model.pt" --save-dir "$WORK/model" --no-epoch-checkpoints \
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1 \
    --dropout 0.1 --attention-dropout 0.1 --max-guidance-positions 512 \
    --optimizer adam --adam-betas '(0.9, 0.999)' --weight-decay 0.01 --clip-norm 0.1 \
    --lr 3e-5 --lr-scheduler polynomial_decay --total-num-update "$UPDATES" --max-update "$UPDATES" \
    --summary-settings '{"beam": 4, "lenpen": 2.0, "min_len": 55, "max_len": 140}' \
    "${SIZE[@]}" "$@"
stage generate generate --beam 4 --lenpen 2.0 --no-repeat-ngram-size 3 "${LENGTH[@]}"
gsum score "$WORK/test.hypo" "$TEST"
