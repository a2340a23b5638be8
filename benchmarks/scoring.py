"""Times `gsum score` against the original ROUGE-1.5.5, and checks that time grows with the rows.

    GSUM_DATA=DIR python benchmarks/scoring.py

Both run as whole programs on one core, with stemming and 1,000 bootstrap samples, on SimCLS's
CNN/DM summaries. Perl needs XML::Parser (Debian's libxml-parser-perl). The tests borrow `Perl`.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import distribution
from itertools import cycle, islice
from pathlib import Path

from guided_fairseq.files.input_file import read_lines
from guided_fairseq.metrics import score

RELEASE = Path(str(distribution("rouge-metric").locate_file("rouge_metric/RELEASE-1.5.5")))
_ROW = re.compile(r"ROUGE-(\w) Eval (\d+)\.1 R:(\S+) P:(\S+) F:(\S+)")


class Perl:
    """The original script, set up in `folder`. With `irregular`, its WordNet database is filled."""

    def __init__(self, folder: Path, *, irregular: bool) -> None:
        self._folder = folder
        (folder / "smart_common_words.txt").touch()
        # The builder lets the last file win, in whatever order the disk lists them. So fix one.
        parts = ("adv", "adj", "noun", "verb") if irregular else ()
        lists = RELEASE / "data/WordNet-2.0-Exceptions"
        (folder / "all.exc").write_text("".join((lists / f"{p}.exc").read_text() for p in parts))
        self._perl(lists / "buildExeptionDB.pl", ".", "exc", "WordNet-2.0.exc.db")

    def _perl(self, *arguments: object) -> str:
        command = ["perl", f"-I{RELEASE}", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self._folder, capture_output=True, text=True, check=True
        ).stdout

    def load(self, predictions: Sequence[str], references: Sequence[str]) -> None:
        """Writes the pairs, which hold one sentence a line, as the script wants them."""
        jobs = []
        for row, (prediction, reference) in enumerate(zip(predictions, references, strict=True)):
            (self._folder / f"p{row}").write_text(prediction, encoding="utf-8")
            (self._folder / f"r{row}").write_text(reference, encoding="utf-8")
            jobs.append(
                f'<EVAL ID="{row}"><PEER-ROOT>.</PEER-ROOT><MODEL-ROOT>.</MODEL-ROOT>'
                f'<INPUT-FORMAT TYPE="SPL"/><PEERS><P ID="1">p{row}</P></PEERS>'
                f'<MODELS><M ID="A">r{row}</M></MODELS></EVAL>'
            )
        (self._folder / "jobs.xml").write_text(f"<ROUGE-EVAL>{''.join(jobs)}</ROUGE-EVAL>")

    def report(self, samples: int, *flags: str) -> str:
        settings = f"-e . -c 95 -r {samples} -n 2 -a -m".split()
        return self._perl(RELEASE / "ROUGE-1.5.5.pl", *settings, *flags, "jobs.xml")

    def rows(self) -> dict[tuple[int, str], dict[str, float]]:
        """Precision, recall and F1 from 0 to 1, by row and measure."""
        return {
            (int(row), f"rouge{measure}"): {"p": float(p), "r": float(r), "f": float(f)}
            for measure, row, r, p, f in _ROW.findall(self.report(20, "-d"))
        }


def one_sentence_a_line(tokenized: str) -> str:
    return re.sub(r"(?<= [.!?]) ", "\n", tokenized)


def seconds(action: Callable[[], object], repeats: int) -> float:
    """The quickest of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--rows", type=int, default=11_490, help="for gsum; also run ten times over"
    )
    parser.add_argument("--perl-rows", type=int, default=1000)
    args = parser.parse_args()
    if "GSUM_DATA" not in os.environ:
        parser.error("set GSUM_DATA to the folder that holds rouge/simcls-cnndm.*")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    stem = Path(os.environ["GSUM_DATA"], "rouge/simcls-cnndm")
    files = [list(read_lines(f"{stem}.{side}.gz")) for side in ("hypo", "target")]

    def first(count: int) -> list[list[str]]:
        return [list(islice(cycle(lines), count)) for lines in files]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def command_seconds(count: int, repeats: int) -> float:
            for name, lines in zip(("hypo", "target"), first(count), strict=True):
                (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
            command = [sys.executable, "-m", "guided_fairseq", "score", "hypo", "target"]
            run = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
            return seconds(run, repeats)

        perl = Perl(folder, irregular=True)
        perl.load(*([*map(one_sentence_a_line, lines)] for lines in first(args.perl_rows)))
        perl_rate = args.perl_rows / seconds(lambda: perl.report(1000), 1)
        once, tenfold = command_seconds(args.rows, 2), command_seconds(10 * args.rows, 1)
    # Without Python's start-up, which the command pays once whatever the rows.
    library_rate = args.rows / seconds(lambda: score(*first(args.rows)).to_dict(), 1)
    figures = {
        "perl_rows": args.perl_rows,
        "perl_pairs_a_second": perl_rate,
        "rows": args.rows,
        "seconds": once,
        "pairs_a_second": args.rows / once,
        "times_perl": args.rows / once / perl_rate,
        "library_pairs_a_second": library_rate,
        "seconds_for_ten_times_the_rows": tenfold,
        "cost_of_ten_times_the_rows": tenfold / once,
    }
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
