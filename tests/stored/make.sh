#!/usr/bin/env bash
# Stores one tiny file of each format in a new folder here. Run it when a format's version rises,
# and never change a folder that a release has made. All the text is model-written or random.
# usage: tests/stored/make.sh NAME
set -euo pipefail
cd "$(dirname "$0")"
mkdir "$1"
cd "$1"
PYTHONPATH=../.. python - <<'END'
from pathlib import Path

import torch
import transformers
from toy_task import WORDS, toy_rows, write_rows

write_rows(Path("train.jsonl"), toy_rows(2000, 0))
rows = [row | {"source": f"{row['source']}. Owl met {row['target']}."} for row in toy_rows(8, 1)]
write_rows(Path("valid.jsonl"), rows)
symbols = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *map(str.lower, WORDS)]
sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": 1}
torch.manual_seed(0)
config = transformers.BertConfig(vocab_size=len(symbols), max_position_embeddings=32, **sizes)
transformers.BertModel(config).save_pretrained("bert")
Path("bert/vocab.txt").write_text("\n".join(symbols))
END
gsum prepare --train train.jsonl --valid valid.jsonl --tokenizer words --output bin
# A relative --user-dir keeps this machine's paths out of the checkpoints.
train() {
    fairseq-train "${@:2}" --user-dir ../../../guided_fairseq --cpu --num-workers 0 --save-dir run \
        --optimizer adam --lr 0.01 --batch-size 32 --no-epoch-checkpoints --disable-validation
    mv run/checkpoint_last.pt "$1.pt"
    rm -r run
}
summarizer=(bin --task guided_summarization --max-update 150 --dropout 0
    --summary-settings '{"beam": 2, "min_len": 1, "max_len": 6}')
small=(--encoder-embed-dim 16 --{en,de}coder-layers=1 --{en,de}coder-attention-heads=2
    --{en,de}coder-ffn-embed-dim=16 --no-save-optimizer-state)
train guided_bart "${summarizer[@]}" --arch guided_bart_tiny "${small[@]}"
train guided_bert_abs "${summarizer[@]}" --arch guided_bert_abs "${small[@]}"
train gru_copy "${summarizer[@]}" --arch gru_copy --embedding-size 8 --encoder-units 8 --attention-size 8
extractor=(. --task extraction --criterion extraction --pretrained-encoder bert --max-update 5
    --sentences 1 --no-save-optimizer-state)
train bert_ext "${extractor[@]}" --arch bert_ext --sentence-heads 2 --sentence-ffn-width 8
train match_sum "${extractor[@]}" --arch match_sum --pruner bert_ext.pt --pool 2
PYTHONPATH=../.. python - <<'END'
from dataclasses import replace
from pathlib import Path

from guided_fairseq.checkpoints.fairseq_file import write_fairseq_file
from guided_fairseq.checkpoints.loading import load_checkpoint

model = load_checkpoint("guided_bart.pt")
card = replace(model.card, config=replace(model.card.config, blended=True, strength=0.5))
weights = {key: each * (1 + ("z_encoder_attn." in key)) for key, each in model.weights.items()}
write_fairseq_file(replace(model, card=card), Path("base.pt"))
write_fairseq_file(replace(model, card=card, weights=weights), Path("tuned.pt"))
END
gsum convert tuned.pt --base base.pt --rank 4 --output adapter
rm -r bert train.jsonl tuned.pt bin/train.*

mkdir expected
gsum guide retrieved valid.jsonl --corpus valid.jsonl --top 2 --index index --output expected/retrieved.txt
rm index/*.lock
gsum guide keywords valid.jsonl --output guided.jsonl
for model in guided_bart.pt guided_bert_abs.pt gru_copy.pt adapter; do
    gsum summarize guided.jsonl --raw --model $model --output "expected/$model.txt"
done
for model in bert_ext.pt match_sum.pt; do
    gsum guide sentences valid.jsonl --model $model --output "expected/$model.txt"
done
fairseq-generate bin --user-dir ../../../guided_fairseq --task guided_summarization \
    --path guided_bart.pt --gen-subset valid --max-len-b 6 |
    grep '^[TD]-' | sort | awk -F '\t' '{ print $NF }' >expected/bin.txt

# Version 2 of the checkpoint added the families other than BART.
PYTHONPATH=../.. python - <<'END'
from pathlib import Path

from small_families import save_family

Path("flan").mkdir()
save_family("flan", Path("flan"))
END
gsum convert flan --output converted
mv converted/model.pt guided_t5.pt
rm -r flan converted
gsum summarize guided.jsonl --raw --model guided_t5.pt --precision fp32 --output expected/guided_t5.pt.txt
