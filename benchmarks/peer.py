"""Unguided CTranslate2 int8 as a program of its own, for `cpu.py`.

python benchmarks/peer.py FOLDER ROWS WORKERS BATCH CORES
"""

import json
import sys
import time
from pathlib import Path

# Its converters would import these, which takes seconds and which it does not need.
sys.modules["torch"] = sys.modules["transformers"] = None

import ctranslate2  # noqa: E402
import tokenizers  # noqa: E402


def main(folder: str, rows: str, *counts: str) -> None:
    workers, batch, cores = map(int, counts)
    tokenizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.enable_truncation(1024)
    threads = {"inter_threads": workers, "intra_threads": max(1, cores // workers)}
    translator = ctranslate2.Translator(folder, "cpu", compute_type="int8", **threads)
    start = time.perf_counter()
    sources = [json.loads(line)["source"] for line in Path(rows).read_text().splitlines()]
    found = translator.translate_batch(
        [tokenizer.encode(source).tokens for source in sources],
        max_batch_size=batch,
        beam_size=4,
        length_penalty=2,
        no_repeat_ngram_size=3,
        min_decoding_length=55,
        max_decoding_length=140,
    )
    for each in found:
        ids = list(map(tokenizer.token_to_id, each.hypotheses[0]))
        print(" ".join(tokenizer.decode(ids).split()))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
