#!/usr/bin/env bash
# Trains BertExt and then MatchSum, into WORK/bert_ext and WORK/match_sum.
#
#   examples/extractors.sh ROWS WORK [more fairseq-train flags]
#
# ROWS is a folder with train and valid rows, such as train.jsonl and valid.csv.
# CPU=1       the top of MiniLM, for one pass: under half an hour for 6,000 articles
# SMALL=1     a few updates of that, to try the recipe
# ENCODER     any BERT, DistilBERT or RoBERTa; with CPU or SMALL, one of 6 layers or more
# SENTENCES   how many BertExt selects (default 3; 2 with CPU or SMALL)
# SIZES, POOL MatchSum's candidates: SIZES of BertExt's best POOL (default 2,3 of 5; or 2 of 4)
#
# --frozen-layers N trains only the layers above N, and goes with --pooling mean. --sentence-layers,
# --sentence-heads and --sentence-ffn-width size BertExt. --pool says how many sentences make
# MatchSum's candidates, and --margin sets its hinge. --source-field, --target-field, --rouge-lang
# and --precision bf16 work too.
[ $# -ge 2 ] || { sed -n '2,16s/^# \{0,1\}//p' "$0" >&2; exit 2; }
ROWS=$1 WORK=$2
shift 2
source "$(dirname "$0")/recipe.sh"

if [ -n "${CPU:-}${SMALL:-}" ]; then
    : "${ENCODER:=sentence-transformers/all-MiniLM-L6-v2}" "${SENTENCES:=2}" "${SIZES:=2}" "${POOL:=4}"
    # Frozen layers cannot learn to gather a sentence in its first token, hence the mean.
    BOTH=(--frozen-layers 4 --pooling mean --max-source-positions 256 --dropout 0 --num-workers 0
        --lr-scheduler polynomial_decay --log-interval 25 --save-interval-updates 125
        --disable-validation)  # one pass cannot overfit, so the last checkpoint is the one to keep
    BERT_EXT=(--sentence-ffn-width 768 --batch-size 16 --lr 2e-4
        --warmup-updates 20 --total-num-update 375 --max-update 375)
    MATCH_SUM=(--batch-size 8 --lr 1e-4 --warmup-updates 10 --total-num-update 125 --max-update 125)
    [ -z "${SMALL:-}" ] || set -- --batch-size 2 --max-update 3 "$@"
else
    : "${ENCODER:=google-bert/bert-base-uncased}" "${SENTENCES:=3}" "${SIZES:=2,3}" "${POOL:=5}"
    BOTH=(--lr 2e-5 --lr-scheduler inverse_sqrt --warmup-updates 10000 --max-update 50000
        --precision bf16 --save-interval-updates 2000)
    BERT_EXT=(--batch-size 32)
    MATCH_SUM=(--batch-size 4 --update-freq 8)
fi

train() {
    fairseq-train "$ROWS" --user-dir "$REPO/guided_fairseq" --task extraction --criterion extraction \
        --arch "$1" --save-dir "$WORK/$1" --no-epoch-checkpoints --pretrained-encoder "$ENCODER" \
        --best-checkpoint-metric rouge --maximize-best-checkpoint-metric --keep-interval-updates 1 \
        --tensorboard-logdir "$WORK/tensorboard/$1" \
        --optimizer adam --adam-betas '(0.9, 0.999)' --clip-norm 1 "${BOTH[@]}" "${@:2}"
}

depends_on "$(contents "$ROWS"/train.* "$ROWS"/valid.*)" "$ENCODER" "${BOTH[@]}"
stage bert_ext train bert_ext --sentences "$SENTENCES" "${BERT_EXT[@]}" "$@"
stage match_sum train match_sum --pruner "$WORK/bert_ext" --sentences "$SIZES" --pool "$POOL" \
    "${MATCH_SUM[@]}" "$@"
echo "Use either with: gsum guide sentences INPUT --model $WORK/bert_ext (or match_sum)" >&2
