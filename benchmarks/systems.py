"""Decodes rows under several systems, and compares them. A run goes on from what is stored."""

import json
import logging
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from tabulate import tabulate
from tqdm import trange

from guided_fairseq import Summarizer
from guided_fairseq.guidance import Guide, GuideOptions
from guided_fairseq.metrics import Scores, compare, score
from guided_fairseq.text.rows import Row

System = Callable[[list[Row]], list[str]]
# The model's own minimum suits the Daily Mail's longer summaries.
LENGTHS = {"min_len": 30}
# Few enough that a document is encoded once for all systems.
_CHUNK = 12
logging.getLogger("guided_fairseq").setLevel(logging.ERROR)  # each chunk would report its cuts
load = cache(Summarizer.from_pretrained)


def guidances(
    rows: list[Row], kind: str, oracle: bool = True, corpus: Path | None = None
) -> list[str]:
    guide = Guide(kind, oracle=oracle, options=GuideOptions(corpus=corpus))
    return [row.guidance or "" for row in guide.annotate(rows)]


def summarizing(
    guide: Callable[[list[Row]], list[str]] | None = None,
    model: Callable[[], Summarizer] = load,
    **options: Any,
) -> System:
    return lambda rows: model().summarize(
        [row.source for row in rows], guidance=guide and guide(rows), **LENGTHS | options
    )


def decode(systems: Mapping[str, System], rows: list[Row], work: Path) -> dict[str, list[str]]:
    work.mkdir(parents=True, exist_ok=True)
    files = {name: work / f"{name}.json" for name in systems}
    done = {
        name: json.loads(file.read_text()) if file.exists() else [] for name, file in files.items()
    }
    for end in trange(_CHUNK, len(rows) + _CHUNK, _CHUNK, desc=work.name):
        for name, system in systems.items():
            if missing := rows[len(done[name]) : end]:
                done[name] += system(missing)
                files[name].write_text(json.dumps(done[name]))
    return {name: summaries[: len(rows)] for name, summaries in done.items()}


def _gain(system: Scores, baseline: Scores) -> str:
    found = compare(system, baseline)["rouge1"]
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(found["difference"], *found["interval"])


def print_table(outputs: Mapping[str, Sequence[str]], rows: list[Row], title: str) -> None:
    """Each system against the first."""
    references = [row.target or "" for row in rows]
    scores = {name: score(summaries, references) for name, summaries in outputs.items()}
    first = next(iter(scores.values()))
    table = [
        [
            name,
            *(scored[measure] for measure in scored.names),
            round(statistics.fmean(len(summary.split()) for summary in outputs[name])),
            "" if scored is first else _gain(scored, first),
        ]
        for name, scored in scores.items()
    ]
    columns = [f"{title}, {len(rows)} rows", "R-1", "R-2", "R-L", "Words", "R-1 gain"]
    print(tabulate(table, columns, "github", floatfmt=".1f"), end="\n\n")
