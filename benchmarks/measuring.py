"""The benchmarks' rows, random model, clocks and machine rates."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import torch

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.runtime.devices import has_fast_bf16
from guided_fairseq.runtime.int8.graph import Graph
from guided_fairseq.runtime.int8.products import ZERO
from guided_fairseq.runtime.int8.sessions import Session
from guided_fairseq.runtime.machine import usable_cores
from guided_fairseq.text.rows import Row

BEAM = 4
# t5-base's sizes, with the window of the others. Their defaults are bart-large's.
_T5 = {"d_model": 768, "d_ff": 3072, "num_layers": 12, "num_heads": 12, "n_positions": 1024}
FAMILIES = {"bart": {}, "mbart": {}, "pegasus": {}, "t5": _T5}
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
FASTEST_FLOAT = "bf16" if has_fast_bf16(torch.device(DEVICE)) else "fp32"


def corpus_file(name: str) -> Path:
    if "GSUM_DATA" not in os.environ:
        sys.exit("Set GSUM_DATA to the folder of corpora.")
    return Path(os.environ["GSUM_DATA"], f"{name}.jsonl.gz")


def corpus_rows(name: str, count: int | None = None) -> list[Row]:
    return list(islice(RowFile(corpus_file(name)), count))


def random_rows(count: int, words: list[str]) -> list[dict[str, str]]:
    """As many words as CNN's articles, guidance and highlights have tokens."""
    generator = Random(0)
    sizes = {"source": (300, 1200), "guidance": (60, 130), "target": (35, 80)}
    return [
        {
            role: " ".join(generator.choices(words, k=min(1000, generator.randint(*size))))
            for role, size in sizes.items()
        }
        for _ in range(count)
    ]


def random_model(
    folder: Path, vocabulary: int = 50260, family: str = "bart", **sizes: int
) -> list[str]:
    """Saves a model, by default of a real one's size, and returns its made-up words."""
    import tokenizers
    from transformers import AutoConfig, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast

    words = [f"w{number}" for number in range(vocabulary)]
    ids = {word: id for id, word in enumerate(["<s>", "<pad>", "</s>", "<unk>", *words])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    special = {"pad_token_id": 1, "eos_token_id": 2}
    special |= {"decoder_start_token_id": 2, "vocab_size": len(ids)}
    config = AutoConfig.for_model(family, **FAMILIES[family] | sizes | special)
    model = AutoModelForSeq2SeqLM.from_config(config)
    model.generation_config.update(
        num_beams=BEAM, min_length=56, max_length=72, no_repeat_ngram_size=3, early_stopping=True
    )
    model.save_pretrained(folder)
    return words


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - start


def run_alone(*arguments: object) -> tuple[str, float]:
    """A program's output, and its peak resident memory in GiB."""
    with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{output}\n{arguments[0]} failed.")
    return output, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def hardware() -> str:
    if DEVICE == "cuda":
        return torch.cuda.get_device_name()
    return f"{torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}"


def matrix_rate(precision: str) -> float:
    """Operations a second in a large product."""
    rows, width = (2048, 1024) if DEVICE == "cpu" else (16384, 4096)
    like = {"device": DEVICE, "dtype": torch.float if precision == "fp32" else torch.bfloat16}
    left, right = torch.randn(rows, width, **like), torch.randn(width, 4 * width, **like)
    return 8 * rows * width**2 / min(seconds(lambda: left @ right) for _ in range(8))


def int8_rate() -> float:
    """The same on ONNX Runtime."""
    rows, weight = np.ones((2048, 1024), np.uint8), np.ones((1024, 4096), np.int8)
    graph, one = Graph(), np.float32(1)
    product = graph.input("rows", np.uint8).op("MatMulIntegerToFloat", weight, one, one, ZERO)
    session = Session(graph.serialized({"product": product}), usable_cores())
    times = (seconds(lambda: session.run({"rows": rows})) for _ in range(30))
    return 2 * len(rows) * weight.size / min(times)


def bandwidth() -> float:
    """Bytes read a second."""
    block = torch.ones(2**28, device=DEVICE)
    return block.nbytes / min(seconds(block.sum) for _ in range(4))
