#!/usr/bin/env bash
# Teaches a headline model to write plainly, and trains its judge. The two files that ship end up
# in WORK: bangla-headlines.pt and headline-judge.safetensors.
#
#   examples/plain_headlines.sh FOLDER FIRST WORK [more fairseq-train flags]
#
# benchmarks/headline_splits.py writes FOLDER. FIRST is the WORK of
# examples/bangla_headlines.sh pointer FOLDER/raw.
[ $# -ge 3 ] || { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2; exit 2; }
FOLDER=$1 FIRST=$2 WORK=$3
shift 3
source "$(dirname "$0")/recipe.sh"

depends_on "$(contents "$FOLDER" "$FIRST/model/checkpoint_last.pt" "$REPO/examples/headlines/written.tsv.gz")"
stage written python "$REPO/examples/headlines/rows.py" "$FOLDER" "$WORK/written"
stage rows python "$REPO/preprocess/bangla_news.py" "$WORK/written/train.jsonl" \
    --valid "$WORK/written/valid.jsonl" --keywords --output "$WORK/rows"
stage prepare gsum prepare --train "$WORK/rows/train.jsonl" --valid "$WORK/rows/valid.jsonl" \
    --tokenizer "$FIRST/rows" --output "$WORK/bin"

UPDATES=$((($(wc -l <"$WORK/rows/train.jsonl") + 47) / 48 * 3))
stage train fairseq-train "$WORK/bin" "${PLUGIN[@]}" --num-workers 0 --arch gru_pointer \
    --finetune-from-model "$FIRST/model/checkpoint_last.pt" --criterion copying_cross_entropy \
    --optimizer muon --lr 1.5e-3 --batch-size 48 --adam-betas '(0.9, 0.98)' --weight-decay 0.1 \
    --clip-norm 1 --lr-scheduler polynomial_decay --warmup-updates 10 \
    --total-num-update "$UPDATES" --max-update "$UPDATES" --guidance-dropout 0.8 \
    --max-source-positions 88 --max-guidance-positions 32 --max-target-positions 32 \
    --summary-settings '{"beam": 8, "max_len": 30}' \
    --save-dir "$WORK/model" --no-epoch-checkpoints "$@"
quick_stage pack python "$REPO/examples/pack_headline_model.py" "$WORK/model/checkpoint_last.pt" \
    "$WORK/bangla-headlines.pt"
depends_on "$(contents "$REPO/examples/headlines/verdicts.tsv.gz")"
quick_stage judge python "$REPO/examples/headlines/judge.py" "$WORK/bangla-headlines.pt" "$FOLDER" \
    "$WORK/headline-judge.safetensors"
