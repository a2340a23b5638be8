"""Notices a table in plain text: Excel names tab-separated files .txt, and a pipe has no name."""

from itertools import islice

from guided_fairseq.files.delimited import split_line
from guided_fairseq.files.headers import Recognize
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.records import is_json_object, parse_json

_LONGEST_NAME = 40  # characters, of a column


def table_in_plain_text(file: InputFile, recognize: Recognize) -> str | None:
    """The table's format, or None for prose."""
    first, *rest = list(islice(filter(str.strip, file.lines()), 2)) or [""]
    if is_json_object(first, file):
        return "jsonl" if recognize(parse_json(first, file, 1))[1] else None
    for format, separator in (("tsv", "\t"), ("csv", ","), ("csv", ";")):
        names = split_line(first[:2000], separator)
        are_names = len(names) > 1 and max(map(len, names)) <= _LONGEST_NAME
        is_prose = separator != "\t" and f"{separator} " in first
        if are_names and not is_prose and recognize(names)[1] and separator in "".join(rest):
            return format
    return None
