#!/usr/bin/env bash
# GSum in miniature: the same model, trained equally with no guidance, with the oracle's and with
# predicted guidance, and tested with each (the paper's Tables 3 and 10). It writes WORK/table.md.
#
#   examples/miniature.sh TRAIN TEST WORK [more fairseq-train flags]
#
# BASE        the model to start from (default google-t5/t5-small)
# UPDATES     of 8 rows each (default 200); the first rows of TRAIN are read once
# TEST_ROWS   how many rows of TEST are decoded (default 500)
# GUIDANCE    sentences (default) or keywords; TOP says how many (default 2 sentences or 10 keywords)
# GUIDANCE_MODEL  an extractor or a predictor, in place of the default
# PAPER=1     the paper's settings for CNN/DM, on a GPU: bart-large, all rows and 3 sentences
# GPUS        how many work together under PAPER (default 1)
[ $# -ge 3 ] || { sed -n '2,13s/^# \{0,1\}//p' "$0" >&2; exit 2; }
TRAIN=$1 TEST=$2 WORK=$3
shift 3
source "$(dirname "$0")/recipe.sh"

: "${GUIDANCE:=sentences}"
one_of GUIDANCE sentences keywords
[ "$GUIDANCE" = sentences ] || : "${TOP:=10}"
if [ -n "${PAPER:-}" ]; then
    : "${BASE:=facebook/bart-large}" "${UPDATES:=20000}" "${TOP:=3}" "${TEST_ROWS:=}"
    START=random TRAIN_ROWS=
    like_the_authors "$UPDATES"
    TRAINING+=("${SIZE[@]}" --save-interval-updates 1000)
    SEARCH=(--beam 4 --lenpen 2 --min-len 55 --max-len-b 140) STRENGTH=1
else
    : "${BASE:=google-t5/t5-small}" "${UPDATES:=200}" "${TOP:=2}" "${TEST_ROWS:=500}"
    START=steering TRAIN_ROWS=$((8 * UPDATES))
    # One pass cannot overfit, so it needs no dropout.
    TRAINING=(--lora-rank 16 --lora-skip-layers 4 --criterion fused_cross_entropy
        --dropout 0 --attention-dropout 0 --activation-dropout 0 --max-source-positions 384
        --optimizer fused_adamw --lr 1e-3 --clip-norm 1 --lr-scheduler polynomial_decay
        --warmup-updates $((UPDATES / 20)) --total-num-update "$UPDATES" --max-update "$UPDATES"
        --batch-size 4 --update-freq 2 --required-batch-size-multiple 1 --num-workers 0
        --save-interval-updates $(((UPDATES + 3) / 4)))
    # Chosen on validation rows, where the untrained model is best at its own strength of 0.5.
    SEARCH=(--beam 2 --lenpen 1 --min-len 30 --max-len-b 120 --max-source-positions 512) STRENGTH=0.65
fi

# guide FILE COUNT OUTPUT FLAGS...: the file's first rows, or all with an empty count, with guidance.
guide() {
    gsum guide "$GUIDANCE" "$1" --top "$TOP" --output "$WORK/all.jsonl" "${@:4}"
    sed -n "1,${2:-\$}p" "$WORK/all.jsonl" >"$3"
    rm "$WORK/all.jsonl"
}

# prepare oracle|predicted FLAGS...: both splits with that guidance, into WORK/oracle or predicted.
prepare() {
    local folder=$WORK/$1
    mkdir -p "$folder"
    stage "$1-train-rows" guide "$TRAIN" "$TRAIN_ROWS" "$folder/train.jsonl" "${@:2}"
    stage "$1-test-rows" guide "$TEST" "$TEST_ROWS" "$folder/test.jsonl" "${@:2}"
    # `gsum prepare` wants validation rows, which nothing here reads.
    stage "$1-prepare" gsum prepare --tokenizer "$BASE" --output "$folder/bin" \
        --train "$folder/train.jsonl" --valid "$folder/test.jsonl" --test "$folder/test.jsonl"
}

# train NAME ROWS START FLAGS...: into WORK/trained-NAME. Each model is its last checkpoint.
train() {
    local folder=$WORK/trained-$1
    stage "$1-train" on_every_gpu train "$WORK/$2/bin" "${PLUGIN[@]}" --arch guided_transformer \
        --finetune-from-model "$WORK/$3/model.pt" "${TRAINING[@]}" --disable-validation \
        --save-dir "$folder" --no-epoch-checkpoints --keep-interval-updates 1 \
        --tensorboard-logdir "$WORK/tensorboard/$1" "${@:4}"
}

# write ROWS CHECKPOINT OUTPUT FLAGS...
write() {
    decode "$WORK/$1" "$2" --no-repeat-ngram-size 3 --precision fp32 --max-tokens 12000 \
        --batch-size $(($(wc -l <"$WORK/$1/test.jsonl") / GPUS)) "${@:4}"
    mv "$WORK/$1/test.hypo" "$3"
}

# try NAME ROWS: that model's summaries under that guidance, into WORK/ROWS/NAME.txt.
try() {
    local checkpoint=$WORK/trained-$1/checkpoint_last.pt flags=(--strength "$STRENGTH")
    [ "$1" != untrained ] || checkpoint=$WORK/start/model.pt flags=()
    [ "$1" != unguided ] || flags=(--no-guidance)
    stage "$1-on-$2" write "$2" "$checkpoint" "$WORK/$2/$1.txt" "${SEARCH[@]}" "${flags[@]}"
}

depends_on "$(contents "$TRAIN" "$TEST")" "$GUIDANCE" "$TOP"
prepare oracle --oracle
stage start gsum convert "$BASE" --start "$START" --output "$WORK/start"
stage plain-start gsum convert "$BASE" --start identity --output "$WORK/plain-start"
train oracle oracle start "$@"
train unguided oracle plain-start --no-guidance "$@"
try unguided oracle
try oracle oracle
# The paper's random start cannot read guidance until it is trained.
[ "$START" = random ] || try untrained oracle

if [ -n "${GUIDANCE_MODEL:-}" ]; then
    depends_on "$(contents "$GUIDANCE_MODEL")"
    prepare predicted --model "$GUIDANCE_MODEL"
else
    prepare predicted
fi
train predicted predicted start "$@"
try oracle predicted
try predicted predicted
try predicted oracle

[ "$GUIDANCE" = sentences ] || TOP=2
python "$REPO/examples/miniature_table.py" "$WORK" --opening "$TOP" | tee "$WORK/table.md"
