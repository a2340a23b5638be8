"""The program that reads one upload: a JSON line and the file come in, and JSON goes out."""

import json
import sys

from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.reading import document_of
from guided_fairseq.files.formats import TABLES, format_of
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.web.splitting import split
from guided_fairseq.web.wording import as_control


def read(file: InputFile, max_characters: int) -> dict[str, object]:
    if format_of(file) in TABLES:
        raise InputError(
            f"{file} is a table of rows. Copy its cells and paste them as the text, or for a "
            "summary of each row run “gsum summarize” in a terminal."
        )
    document = document_of(file)
    if not document.strip():
        raise InputError(f"{file} has no text.")
    if len(document) > max_characters:
        raise InputError(
            f"{file} has {len(document):,} characters, and the limit is {max_characters:,}. "
            "Split it."
        )
    return {
        "document": document,
        "pages": [],
        **split(document),
        "notes": [f"Could not read all of {file}: {gap}." for gap in document.gaps],
    }


def _as_parameter(option: str, value: str) -> str:
    return f"encoding={value}".rstrip("=") if option == "encoding" else as_control(option, value)


def main() -> None:
    name, encoding, is_for_the_page, max_characters = json.loads(sys.stdin.buffer.readline())
    try:
        answer = read(InputFile(name, encoding, sys.stdin.buffer.read()), max_characters)
    except InputError as error:
        answer = {"error": error.spelled(as_control if is_for_the_page else _as_parameter)}
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    main()
