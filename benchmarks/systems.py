"""Decodes rows under several systems, and compares them. A run goes on from what is stored.

Summaries are stored under a key of all that decides them, so old ones are never reported.
"""

import json
import logging
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from measuring import FASTEST_FLOAT, hardware
from tabulate import tabulate
from tqdm import trange

from guided_fairseq import Guidance, Summarizer
from guided_fairseq.checkpoints.downloads import find_file
from guided_fairseq.files.job_keys import job_key, release_key
from guided_fairseq.files.staging import staged
from guided_fairseq.guidance import Guide, GuideOptions
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.metrics import Scores, compare, score
from guided_fairseq.runtime.allocator import keep_freed_memory
from guided_fairseq.runtime.int8.products import probe
from guided_fairseq.runtime.int8.sessions import VERSION, top_weight_level
from guided_fairseq.text.rows import Row

# Named, since rounding can change a summary. It is what a CPU's user gets.
PRECISION = "int8"
# A model is scored by its own output. Its own minimum suits the Daily Mail's longer summaries.
RAW = {"raw": True, "min_len": 30}
# Few enough that a document is encoded once for all systems.
_CHUNK = 12
logging.getLogger("guided_fairseq").setLevel(logging.ERROR)  # each chunk would report its cuts


@dataclass(frozen=True)
class Job:
    """One call of `Summarizer.summarize`."""

    documents: list[str]
    options: dict[str, Any]
    model: str | Path = DEFAULT_MODEL
    precision: str = PRECISION

    def summaries(self, work: Path) -> list[str]:
        weights = _weights_key(self.model)
        # The CPU and the libraries choose the kernels, whose rounding can change a summary.
        runtime = [release_key(), torch.__version__, VERSION, hardware(), FASTEST_FLOAT]
        runtime.append(str(top_weight_level(probe())))
        key = job_key({"job": repr(self), "weights": weights, "runtime": runtime}, [])
        file = work / f"{key}.json"
        if not file.exists():
            model = _load(self.model, self.precision, weights)
            with staged(file) as draft:
                draft.write_text(json.dumps(model.summarize(self.documents, **self.options)))
        return json.loads(file.read_text())


System = Callable[[list[Row]], Job]


def _weights_key(model: str | Path) -> str:
    if not Path(model).exists():
        return str(find_file(str(model), "config.json"))  # whose folder names the hub's revision
    files = sorted(filter(Path.is_file, [Path(model), *Path(model).glob("*")]))
    return str([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


@lru_cache(maxsize=1)
def _load(model: str | Path, precision: str, weights: str) -> Summarizer:
    keep_freed_memory()
    return Summarizer.from_pretrained(model, precision=precision)


def guidances(
    rows: list[Row],
    kind: str,
    oracle: bool = True,
    corpus: Path | None = None,
    top: int | None = None,
) -> list[Guidance]:
    guide = Guide(kind, oracle=oracle, options=GuideOptions(corpus=corpus, top=top))
    return list(map(Guidance.from_row, guide.annotate(rows)))


def summarizing(
    guide: Callable[[list[Row]], list[Any]] | None = None,
    model: str | Path = DEFAULT_MODEL,
    precision: str = PRECISION,
    **options: Any,
) -> System:
    def job(rows: list[Row]) -> Job:
        guidance = {"guidance": guide and guide(rows)}
        return Job([row.source for row in rows], RAW | guidance | options, model, precision)

    return job


def decode(systems: Mapping[str, System], rows: list[Row], work: Path) -> dict[str, list[str]]:
    done: dict[str, list[str]] = {name: [] for name in systems}
    for start in trange(0, len(rows), _CHUNK, desc=work.name):
        for name, system in systems.items():
            done[name] += system(rows[start : start + _CHUNK]).summaries(work)
    return done


def rouge1_gain(system: Scores, baseline: Scores) -> str:
    found = compare(system, baseline)["rouge1"]
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(found["difference"], *found["interval"])


def print_table(
    outputs: Mapping[str, Sequence[str]], rows: list[Row], title: str, precision: str = PRECISION
) -> None:
    """Each system against the first."""
    references = [row.target or "" for row in rows]
    scores = {name: score(summaries, references) for name, summaries in outputs.items()}
    first = next(iter(scores.values()))
    table = [
        [
            name,
            *(scored[measure] for measure in scored.names),
            round(statistics.fmean(len(summary.split()) for summary in outputs[name])),
            "" if scored is first else rouge1_gain(scored, first),
        ]
        for name, scored in scores.items()
    ]
    columns = [f"{title}, {len(rows)} rows, {precision}", "R-1", "R-2", "R-L", "Words", "R-1 gain"]
    print(tabulate(table, columns, "github", floatfmt=".1f"), end="\n\n")
