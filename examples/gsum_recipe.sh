# GSum, from a corpus's own files to ROUGE. Each corpus's recipe sets its settings and sources this.
#
#   examples/CORPUS.sh RAW WORK [more fairseq-train flags]
#
# SMALL=1         three updates of bart-base on 20 rows a split, to try the recipe on a laptop
# NETWORK         bart (default) or bert_abs; BART or BERT names another model to start from
# START           for bart: steering (default), identity, or random as in the paper
# GUIDANCE        sentences (default), keywords, relations, retrieved, several with commas, or none
# TRAIN_GUIDANCE  oracle (default) or auto
# TEST_GUIDANCE   auto (default) or oracle
# GUIDANCE_MODEL  an extractor or a predictor for auto, or one by kind: sentences=PATH,keywords=PATH
# CHECKPOINT      test this model, such as another corpus's, and train none
# PRECISION       of decoding: fp32 (default), bf16, fp16 or int8
# GPUS            how many work together (default 1); the total batch stays the paper's
# LAUNCHER        what starts one process a GPU (default: torchrun, on this machine)
# shellcheck shell=bash
[ $# -ge 2 ] || { sed -n "3,15{s/CORPUS/$CORPUS/;s/^# \{0,1\}//p;}" "${BASH_SOURCE[0]}" >&2; exit 2; }
RAW=$1 WORK=$2
shift 2
source "$(dirname "${BASH_SOURCE[0]}")/recipe.sh"

: "${NETWORK:=bart}" "${GUIDANCE:=sentences}" "${TRAIN_GUIDANCE:=oracle}" "${TEST_GUIDANCE:=auto}"
: "${SMALL:=}" "${START:=steering}" "${GUIDANCE_MODEL:=}" "${CHECKPOINT:=}" "${PRECISION:=fp32}"

one_of NETWORK bart bert_abs
one_of START steering identity random
one_of TRAIN_GUIDANCE oracle auto
one_of TEST_GUIDANCE oracle auto
one_of PRECISION fp32 bf16 fp16 int8
[ -d "$RAW" ] || fail "$RAW is not a folder."
RAW=$(cd "$RAW" && pwd)
[ -z "$CHECKPOINT" ] || [ -f "$CHECKPOINT" ] || fail "CHECKPOINT must be a .pt file: $CHECKPOINT."
[ -z "$CHECKPOINT" ] || [ $# = 0 ] || fail "With CHECKPOINT nothing is trained. Drop $*."
GUIDANCE_MODELS=()
if [ -n "$GUIDANCE_MODEL" ]; then
    IFS=, read -ra GUIDANCE_MODELS <<<"$GUIDANCE_MODEL"
    GUIDANCE_MODELS=("${GUIDANCE_MODELS[@]#*=}")
    [ ! -e "$GUIDANCE_MODEL" ] || GUIDANCE_MODELS=("$GUIDANCE_MODEL")
    for path in "${GUIDANCE_MODELS[@]}"; do
        [ -e "$path" ] || fail "GUIDANCE_MODEL names $path, which does not exist."
    done
fi

if [ "$NETWORK" = bart ]; then
    [ "$GUIDANCE" != none ] || START=identity
    PRETRAINED=${BART:-facebook/bart-large} ARCH=guided_bart_large
    [ -z "$SMALL" ] || PRETRAINED=${BART:-facebook/bart-base} ARCH=guided_bart_base
    CONVERT=("$PRETRAINED" --start "$START")
    like_the_authors "$UPDATES"
    TRAINING=(--arch "$ARCH" "${TRAINING[@]}")
else
    PRETRAINED=${BERT:-google-bert/bert-base-uncased}
    CONVERT=("$PRETRAINED")
    BEAM=5 LENPEN=0.95 MIN_LEN=${BERT_MIN_LEN:-$MIN_LEN} MAX_LEN=${BERT_MAX_LEN:-$MAX_LEN}
    TRAINING=(--arch guided_bert_abs --criterion label_smoothed_cross_entropy --label-smoothing 0.1
        --optimizer two_adams --lr-scheduler two_rates
        --lr 0.2 --warmup-updates 10000 --bert-lr 0.002 --bert-warmup-updates 20000)
    SIZE=(--max-update 200000 --max-target-positions "$MAX_LEN"
        --batch-size 2 --update-freq "$(share 20)"
        --save-interval-updates 2000 --keep-interval-updates 1)
fi
READ=("$RAW" --output "$WORK/rows")
if [ -n "$SMALL" ]; then
    READ+=(--limit 20)
    MIN_LEN=10 MAX_LEN=40
    SIZE=(--max-update 3 --batch-size 1 --no-save-optimizer-state --num-workers 0
        --max-source-positions 256 --max-guidance-positions 128 --max-target-positions 64)
fi

# find_by oracle|auto: sets FIND, the flags of `gsum prepare` and `gsum guide` for that guidance.
find_by() {
    FIND=(--top "sentences=$SENTENCES")
    if [ "$1" = auto ] && [ -n "$GUIDANCE_MODEL" ]; then
        FIND=(--guidance-model "$GUIDANCE_MODEL")  # which knows how much it selects
        depends_on "$(contents "${GUIDANCE_MODELS[@]}")"
    fi
}

depends_on "$(contents "$RAW")"
stage rows python "$REPO/preprocess/$CORPUS.py" "${READ[@]}"
TRAIN=$WORK/rows/train.jsonl VALID=$WORK/rows/valid.jsonl TEST=$WORK/rows/test.jsonl
if [ ! -s "$TEST" ]; then
    echo "$RAW has no test rows, so the validation rows are decoded and scored." >&2
    TEST=$VALID
fi

if [ -n "$CHECKPOINT" ]; then
    TOKENIZER=$CHECKPOINT RESULT=transfer
else
    find_by "$TRAIN_GUIDANCE"
    stage prepare gsum prepare --train "$TRAIN" --valid "$VALID" --tokenizer "$PRETRAINED" \
        --guidance "$GUIDANCE" --train-guidance "$TRAIN_GUIDANCE" "${FIND[@]}" --output "$WORK/bin"
    stage convert gsum convert "${CONVERT[@]}" --output "$WORK/start"
    SEARCH="\"beam\": $BEAM, \"lenpen\": $LENPEN, \"min_len\": $MIN_LEN, \"max_len\": $MAX_LEN"
    stage train on_every_gpu train "$WORK/bin" "${PLUGIN[@]}" "${TRAINING[@]}" "${SIZE[@]}" \
        --finetune-from-model "$WORK/start/model.pt" --save-dir "$WORK/model" \
        --no-epoch-checkpoints --summary-settings "{$SEARCH}" "$@"
    TOKENIZER=$WORK/bin RESULT=test CHECKPOINT=$WORK/model/checkpoint_best.pt
fi

# The test split has a folder of its own, so that other guidance for it needs no new training.
GUIDED=$TEST PREPARE=(--tokenizer "$TOKENIZER")
if [ "$GUIDANCE" = none ]; then
    RESULT+=-unguided PREPARE+=(--guidance none)
else
    RESULT+=-$TEST_GUIDANCE GUIDED=$WORK/$RESULT/guided.jsonl
    find_by "$TEST_GUIDANCE"
    [ "$TEST_GUIDANCE" = auto ] || FIND+=(--oracle)
    [[ $GUIDANCE != *retrieved* ]] || FIND+=(--corpus "$TRAIN")
    quick_stage "$RESULT-guide" gsum guide "$GUIDANCE" "$TEST" "${FIND[@]}" --output "$GUIDED"
fi
depends_on "$(contents "$CHECKPOINT")"
# `gsum prepare` wants all three splits.
quick_stage "$RESULT-prepare" gsum prepare --train "$GUIDED" --valid "$GUIDED" --test "$GUIDED" \
    "${PREPARE[@]}" --output "$WORK/$RESULT/bin"
# fairseq-generate fails in a shard that gets no batch.
SHARE=$(($(wc -l <"$TEST") / GPUS))
[ "$SHARE" -gt 0 ] || fail "there are fewer test rows than GPUS."
quick_stage "$RESULT-decode" decode "$WORK/$RESULT" "$CHECKPOINT" --no-repeat-ngram-size 3 \
    --beam "$BEAM" --lenpen "$LENPEN" --min-len "$MIN_LEN" --max-len-b "$MAX_LEN" \
    --max-tokens 12000 --batch-size "$SHARE" --precision "$PRECISION"
echo "The model's own output (fairseq-generate), in $PRECISION:" >&2
gsum score "$WORK/$RESULT/test.hypo" "$TEST"
