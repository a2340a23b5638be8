#!/usr/bin/env bash
# Bangla headlines, from raw articles to the paper's Table IV.
#
#   examples/bangla_headlines.sh paper|copy RAW WORK [more fairseq-train flags]
#
# RAW holds train.*, test.* and perhaps valid.*: CSV, JSON, JSON Lines or Parquet.
# paper is the model of Amin et al. 2021. copy has subwords, copies, and follows keywords.
# SMALL=1 trains for two updates, to try the recipe.
case "$# ${1:-}" in
    [012]\ *) false ;;
    *\ paper | *\ copy) ;;
    *) false ;;
esac || { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2; exit 2; }
PRESET=$1 RAW=$2 WORK=$3
shift 3
source "$(dirname "$0")/recipe.sh"

SPLITS=("$RAW"/train.* --test "$RAW"/test.*)
! compgen -G "$RAW/valid.*" >/dev/null || SPLITS+=(--valid "$RAW"/valid.*)

if [ "$PRESET" = paper ]; then
    GUIDANCE=none MODEL=$WORK/model/checkpoint_best.pt
    TRAINING=(--arch gru_attention --batch-size 256 --lr 1e-3 --clip-norm 5
        --lr-scheduler reduce_lr_on_plateau --lr-shrink 0.5 --patience 3 --max-epoch 50
        --summary-settings '{"beam": 1, "min_len": 6, "max_len": 10, "no_repeat_ngram_size": 1, "unkpen": 1000}')
else
    # Validation has oracle keywords, so its best epoch need not be the best one without them.
    GUIDANCE=keywords MODEL=$WORK/model/checkpoint_last.pt
    TRAINING=(--arch gru_copy --batch-size 64 --lr 4e-3 --adam-betas '(0.9, 0.98)' --clip-norm 1
        --lr-scheduler polynomial_decay --warmup-updates 100 --total-num-update 4500 --max-update 4500
        --criterion label_smoothed_cross_entropy --label-smoothing 0.1 --weight-decay 0.01
        --dropout 0.15 --guidance-dropout 0.7
        --max-source-positions 96 --max-guidance-positions 32 --max-target-positions 32
        --summary-settings '{"beam": 4, "max_len": 30}')
fi
[ -z "${SMALL:-}" ] || TRAINING+=(--max-update 2)

# report NAME ROWS FLAGS...: writes headlines, and scores them against the real ones.
report() {
    stage "$1" gsum summarize "${@:2}" --model "$MODEL" --output "$WORK/$1.jsonl"
    echo "$1"
    gsum score "$WORK/$1.jsonl" --lang bn --metrics rouge,bleu-headline
}

TEST=$WORK/rows/test.jsonl
stage rows python "$REPO/preprocess/bangla_news.py" "${SPLITS[@]}" --preset "$PRESET" --output "$WORK/rows"
stage prepare gsum prepare --train "$WORK/rows/train.jsonl" --valid "$WORK/rows/valid.jsonl" \
    --guidance "$GUIDANCE" --tokenizer "$WORK/rows" --output "$WORK/bin"
stage train fairseq-train "$WORK/bin" "${PLUGIN[@]}" --optimizer adam --num-workers 0 \
    --save-dir "$WORK/model" --no-epoch-checkpoints "${TRAINING[@]}" "$@"
report unguided "$TEST"
if [ "$GUIDANCE" != none ]; then
    stage keywords gsum guide keywords "$TEST" --oracle --output "$WORK/keywords.jsonl"
    report oracle-keywords "$WORK/keywords.jsonl"
fi
python "$REPO/examples/attention_picture.py" "$MODEL" "$REPO/examples/article.bn.txt" "$WORK/attention.svg"
