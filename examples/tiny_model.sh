#!/usr/bin/env bash
# Trains a small model from scratch on your own rows, and tests it. It downloads nothing.
#
#   examples/tiny_model.sh ROWS.csv WORK [more fairseq-train flags]
#
# ROWS has documents and short summaries, in columns such as `article` and `summary`.
# One row in 20 is held out. The model reads 128 tokens of a document, and writes at most 48.
[ $# -ge 2 ] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2; exit 2; }
ROWS=$1 WORK=$2
shift 2
source "$(dirname "$0")/recipe.sh"

hold_out() {
    [ "$(wc -l <"$WORK/rows.jsonl")" -ge 20 ] || fail "$ROWS needs 20 rows or more."
    awk 'NR % 20' "$WORK/rows.jsonl" >"$WORK/train.jsonl"
    awk 'NR % 20 == 0' "$WORK/rows.jsonl" >"$WORK/valid.jsonl"
}

[ ! -f "$ROWS" ] || depends_on "$(contents "$ROWS")"
stage guide gsum guide keywords "$ROWS" --oracle --tagger none --output "$WORK/rows.jsonl"
stage split hold_out
stage prepare gsum prepare --train "$WORK/train.jsonl" --valid "$WORK/valid.jsonl" \
    --tokenizer sentencepiece --vocab-size 4000 --output "$WORK/bin"
stage train fairseq-train "$WORK/bin" "${PLUGIN[@]}" --arch gru_copy --guidance-dropout 0.5 \
    --embedding-size 64 --encoder-units 64 --encoder-layers 1 --attention-size 64 \
    --max-source-positions 128 --max-guidance-positions 32 --max-target-positions 48 \
    --criterion fused_cross_entropy --optimizer fused_adamw --lr 5e-3 --clip-norm 1 \
    --lr-scheduler polynomial_decay --warmup-updates 30 --total-num-update 600 --max-update 600 \
    --batch-size 16 --num-workers 0 --log-interval 20 --summary-settings '{"max_len": 48}' \
    --save-dir "$WORK/model" --no-epoch-checkpoints "$@"

TEST=("$WORK/valid.jsonl" --model "$WORK/model" --raw --precision fp32)
quick_stage unguided gsum summarize "${TEST[@]}" --no-guidance --output "$WORK/unguided.txt"
quick_stage guided gsum summarize "${TEST[@]}" --output "$WORK/oracle-keywords.jsonl"
stage baseline gsum guide sentences "$WORK/valid.jsonl" --top 1 --output "$WORK/sentence.txt"
echo "The model's own output (--raw), in fp32:" >&2
gsum analyze "one sentence, quoted=$WORK/sentence.txt" "$WORK"/{unguided.txt,oracle-keywords.jsonl}
