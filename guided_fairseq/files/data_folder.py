"""The layout of a binarized folder. Apart from the manifest it is the GSum authors'."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import read_text
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import SPECIAL_SYMBOLS

FORMAT_VERSION = 1
MANIFEST = "guided.json"
DICTIONARIES = {"source": "dict.source.txt", "target": "dict.target.txt"}
_SUFFIXES = {"source": "source", "guidance": "z", "target": "target"}
# Of fairseq's `.idx` files: a mark, the version, the type of the ids, and the number of rows.
_INDEX_HEADER = struct.Struct("<9sQBQ")
FILE_PATTERNS = [*DICTIONARIES.values(), "*.source-target.*.bin", "*.source-target.*.idx"]


def stream_prefix(folder: Path, split: str, stream: str) -> str:
    """The name of a stream's `.bin` and `.idx` files, without the suffix."""
    return str(folder / f"{split}.source-target.{_SUFFIXES[stream]}")


def row_count(folder: Path, split: str) -> int:
    path = Path(stream_prefix(folder, split, "source") + ".idx")
    with path.open("rb") as file:
        header = file.read(_INDEX_HEADER.size)
    if len(header) < _INDEX_HEADER.size or not header.startswith(b"MMIDIDX"):
        raise InputError(f"{path} is damaged. Run `gsum prepare` again.")
    return _INDEX_HEADER.unpack(header)[-1]


def dictionary_symbols(symbols: list[str]) -> list[str]:
    """The symbols as a fairseq dictionary can hold them: with no white space."""
    return [
        symbol if symbol.split() == [symbol] else f"<{id}>" for id, symbol in enumerate(symbols)
    ]


def write_dictionary(path: Path, symbols: list[str]) -> None:
    listed = dictionary_symbols(symbols)[len(SPECIAL_SYMBOLS) :]
    path.write_text("".join(f"{symbol} 1\n" for symbol in listed), encoding="utf-8")


def write_dictionaries(folder: Path, tokenizer: Tokenizer) -> None:
    write_dictionary(folder / DICTIONARIES["source"], tokenizer.source.symbols)
    write_dictionary(folder / DICTIONARIES["target"], tokenizer.target.symbols)


@dataclass(frozen=True)
class Manifest:
    tokenizer: Tokenizer
    guidance_kinds: list[str]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    stored = {
        "format": FORMAT_VERSION,
        "guidance": manifest.guidance_kinds,
        "tokenizer": manifest.tokenizer.to_dict(),
    }
    (folder / MANIFEST).write_text(json.dumps(stored, ensure_ascii=False), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest | None:
    """None for a folder that `gsum prepare` did not make."""
    path = folder / MANIFEST
    if not path.is_file():
        return None
    try:
        manifest = json.loads(read_text(path))
    except json.JSONDecodeError:
        raise InputError(f"{path} is damaged. Run `gsum prepare` again.") from None
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(f"{folder} was prepared by a newer guided-fairseq. Upgrade to open it.")
    return Manifest(Tokenizer.from_dict(manifest["tokenizer"]), manifest["guidance"])
