"""Turns the PubMed corpus of Cohan et al. into train, valid and test rows for `gsum prepare`.

example:
  python preprocess/pubmed.py pubmed-dataset --output rows

The folder holds train.txt, val.txt and test.txt, which have one paper a line, as JSON. The source
is a paper's introduction. GSum gives no rule, but its documents average only 444 tokens.

GSum's paper has 83,233 train, 4,946 valid and 5,025 test rows.
"""

import re
from pathlib import Path
from typing import Any

from splits import Found, LeftOut, Pair, corpus_parser, field, find_one, run_reader, tidy

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.records import json_lines_records

FILES = {"train": "train.txt", "valid": "val.txt", "test": "test.txt"}
SENTENCE_MARK = re.compile(r"</?S>")


def sentences(value: Any, place: str) -> str:
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise InputError(f"{place}: expected lists of sentences. Is this the corpus's own file?")
    return tidy(SENTENCE_MARK.sub("", sentence) for sentence in value)


def introduction(paper: dict[str, Any], place: str) -> Any:
    names, sections = (field(paper, name, list, place) for name in ("section_names", "sections"))
    named = zip(names, sections, strict=False)
    return next((section for name, section in named if "introduction" in str(name).lower()), None)


def read_corpus(folder: Path, whole_article: bool) -> Found:
    for split, path in {split: find_one(folder, name) for split, name in FILES.items()}.items():
        for place, paper in json_lines_records(InputFile(path)):
            id = field(paper, "article_id", str, place)
            abstract = sentences(field(paper, "abstract_text", list, place), place)
            if whole_article:
                source = field(paper, "article_text", list, place)
            elif (source := introduction(paper, place)) is None:
                yield LeftOut(id, "no section is named introduction")
                continue
            yield Pair(split, id, sentences(source, place), abstract)


if __name__ == "__main__":
    parser = corpus_parser(__doc__)
    parser.add_argument("--whole-article", action="store_true", help="not just the introduction")
    run_reader(parser, read_corpus)
