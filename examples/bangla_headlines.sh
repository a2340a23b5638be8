#!/usr/bin/env bash
# Bangla headlines, from raw articles to the paper's Table IV.
#
#   examples/bangla_headlines.sh paper|copy|pointer RAW WORK [more fairseq-train flags]
#
# RAW holds train.*, test.* and perhaps valid.*: CSV, JSON, JSON Lines or Parquet.
# paper is the model of Amin et al. 2021. copy has subwords, copies, and follows keywords. pointer
# also keeps its place in the article, and is the bundled model. EPOCHS sets the length of those
# two (7). SMALL=1 trains for two updates, to try the recipe.
#
# For them, preprocess/bangla_news.py learns subwords (--vocab-size), drops rows whose openings hold
# under 30% of their headlines (--min-overlap), and picks up to three --keywords a row. For paper,
# it takes --stop-words. In training, --token-dropout teaches copying unseen names, --rich-encoder
# gives copy residual layers and marks repeated words, and --exact-masks gives paper the paper's
# dropout. All take --embedding-size, --encoder-layers, --encoder-units, --attention-size,
# --dropout and --recurrent-dropout.
case "$# ${1:-}" in
    [012]\ *) false ;;
    *\ paper | *\ copy | *\ pointer) ;;
    *) false ;;
esac || { sed -n '2,16s/^# \{0,1\}//p' "$0" >&2; exit 2; }
PRESET=$1 RAW=$2 WORK=$3
shift 3
source "$(dirname "$0")/recipe.sh"

SPLITS=("$RAW"/train.* --test "$RAW"/test.*) FILES=("$RAW"/train.* "$RAW"/test.*)
! compgen -G "$RAW/valid.*" >/dev/null || SPLITS+=(--valid "$RAW"/valid.*) FILES+=("$RAW"/valid.*)

ROWS=(--preset paper) PREPARE=(--tokenizer "$WORK/rows")
[ "$PRESET" = paper ] || ROWS=(--preset copy --vocab-size 6000 --min-overlap 0.3 --keywords)
depends_on "$(contents "${FILES[@]}")"
stage rows python "$REPO/preprocess/bangla_news.py" "${SPLITS[@]}" "${ROWS[@]}" --output "$WORK/rows"

if [ "$PRESET" = paper ]; then
    PREPARE+=(--guidance none) MODEL=$WORK/model/checkpoint_best.pt
    TRAINING=(--arch gru_attention --optimizer adam --batch-size 256 --lr 1e-3 --clip-norm 5
        --lr-scheduler reduce_lr_on_plateau --lr-shrink 0.5 --patience 3 --max-epoch 50
        --summary-settings '{"beam": 1, "min_len": 6, "max_len": 10, "no_repeat_ngram_size": 1, "unkpen": 1000}')
else
    MODEL=$WORK/model/checkpoint_last.pt
    if [ "$PRESET" = copy ]; then
        BATCH=64
        TRAINING=(--arch gru_copy --encoder-layers 2 --rich-encoder --optimizer fused_adamw --lr 4e-3)
    else
        BATCH=96
        TRAINING=(--arch gru_pointer --optimizer muon --lr 6e-3)
    fi
    UPDATES=$((($(wc -l <"$WORK/rows/train.jsonl") + BATCH - 1) / BATCH * ${EPOCHS:-7}))
    TRAINING+=(--criterion copying_cross_entropy --batch-size "$BATCH"
        --adam-betas '(0.9, 0.98)' --weight-decay 0.1 --clip-norm 1
        --lr-scheduler polynomial_decay --warmup-updates 100
        --total-num-update "$UPDATES" --max-update "$UPDATES"
        --dropout 0.2 --recurrent-dropout 0.1 --token-dropout 0.1 --guidance-dropout 0.8
        --max-source-positions 88 --max-guidance-positions 32 --max-target-positions 32
        --summary-settings '{"beam": 12, "max_len": 30}')
fi
[ -z "${SMALL:-}" ] || TRAINING+=(--max-update 2)

stage prepare gsum prepare --train "$WORK/rows/train.jsonl" --valid "$WORK/rows/valid.jsonl" \
    "${PREPARE[@]}" --output "$WORK/bin"
stage train fairseq-train "$WORK/bin" "${PLUGIN[@]}" --num-workers 0 \
    --save-dir "$WORK/model" --no-epoch-checkpoints "${TRAINING[@]}" "$@"
quick_stage unguided gsum summarize "$WORK/rows/test.jsonl" --model "$MODEL" --raw --precision fp32 \
    --output "$WORK/unguided.jsonl"
echo "The model's own output (--raw), in fp32:" >&2
gsum score "$WORK/unguided.jsonl" --lang bn --metrics rouge,bleu-headline
python "$REPO/examples/attention_picture.py" "$MODEL" "$REPO/examples/article.bn.txt" "$WORK/attention.svg"
