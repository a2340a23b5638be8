"""From rows to a binarized folder, through `fairseq-preprocess`."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from guided_fairseq.files import data_folder
from guided_fairseq.text.rows import Row
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import SPECIAL_SYMBOLS, UNK


def binarize(
    splits: Mapping[str, tuple[Iterable[Row], list[str]]], tokenizer: Tokenizer, folder: Path
) -> None:
    """Fills `folder` from each split's rows and the names of the streams that it has."""
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        texts: dict[Path, str] = {}  # each file of ids, and the prefix that its stream must get
        for split, (rows, streams) in splits.items():
            files = {stream: scratch / f"{len(texts) + n}" for n, stream in enumerate(streams)}
            _write_ids(rows, files, tokenizer)
            texts |= {
                file: data_folder.stream_prefix(folder, split, s) for s, file in files.items()
            }
        size = max(len(tokenizer.source.symbols), len(tokenizer.target.symbols))
        _run_preprocess(texts, size, scratch)
    data_folder.write_dictionaries(folder, tokenizer)


def _write_ids(rows: Iterable[Row], files: dict[str, Path], tokenizer: Tokenizer) -> None:
    # Numbers, not subwords: no character of the text can then split a line or pose as a symbol.
    with ExitStack() as stack:
        opened = {stream: stack.enter_context(path.open("w")) for stream, path in files.items()}
        for row in rows:
            for stream, file in opened.items():
                ids = getattr(tokenizer, f"encode_{stream}")(getattr(row, stream) or "")
                file.write(
                    " ".join(SPECIAL_SYMBOLS[id] if id == UNK else str(id) for id in ids) + "\n"
                )


def _run_preprocess(texts: dict[Path, str], vocabulary_size: int, scratch: Path) -> None:
    """One run does every stream, because it takes any number of files as validation sets."""
    data_folder.write_dictionary(scratch / "ids.txt", [str(id) for id in range(vocabulary_size)])
    flags = ["--only-source", "--srcdict", "ids.txt", "--destdir", "bin"]
    flags += ["--validpref", ",".join(file.name for file in texts)]
    result = subprocess.run(
        [sys.executable, "-m", "fairseq_cli.preprocess", *flags],
        cwd=scratch,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2]
        raise OSError(f"fairseq-preprocess failed: {reason}")
    for number, prefix in enumerate(texts.values()):
        for suffix in (".bin", ".idx"):
            (scratch / "bin" / f"valid{number or ''}{suffix}").rename(prefix + suffix)
