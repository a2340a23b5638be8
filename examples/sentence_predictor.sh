#!/usr/bin/env bash
# Trains the sentence predictor that ships into WORK/model, and packs it as WORK/sentences.safetensors.
#
#   examples/sentence_predictor.sh ROWS WORK [more fairseq-train flags]
#
# ROWS is a folder with train and valid rows, such as train.jsonl and valid.csv.
# UPDATES     of 16 rows each (default 3750: two passes over 30,000 rows)
[ $# -ge 2 ] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2; exit 2; }
ROWS=$1 WORK=$2 UPDATES=${UPDATES:-3750}
shift 2
source "$(dirname "$0")/recipe.sh"

depends_on "$(contents "$ROWS"/train.* "$ROWS"/valid.*)"
stage train fairseq-train "$ROWS" --user-dir "$REPO/guided_fairseq" --task extraction \
    --criterion extraction --arch word_ext --batch-size 16 --num-workers 0 \
    --optimizer fused_adamw --lr 3e-3 --weight-decay 0.01 --lr-scheduler polynomial_decay \
    --warmup-updates $((UPDATES / 75)) --total-num-update "$UPDATES" --max-update "$UPDATES" \
    --best-checkpoint-metric rouge --maximize-best-checkpoint-metric \
    --save-dir "$WORK/model" --no-epoch-checkpoints "$@"
quick_stage pack python "$REPO/examples/pack_sentence_predictor.py" "$WORK/model" \
    "$WORK/sentences.safetensors"
echo "Use it with: gsum guide sentences INPUT --model $WORK/model" >&2
