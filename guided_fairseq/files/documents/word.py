"""A Word file's body, as it reads with its tracked changes accepted, and then its footnotes."""

import mammoth

from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.blocks import parse, text_of
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.office import office_archive
from guided_fairseq.text.document import Document

MAX_UNPACKED_BYTES = 64 * 2**20
# The marks of footnotes, and the links of a table of contents.
_NOT_TEXT = (
    "//a[starts-with(@href, '#footnote-') or starts-with(@href, '#endnote-')"
    " or starts-with(@href, '#_Toc')]"
)


def read_word(file: InputFile) -> Document:
    with office_archive(file, "Word", MAX_UNPACKED_BYTES) as archive:
        html = mammoth.convert_to_html(
            archive,
            convert_image=lambda image: [],
            include_embedded_style_map=False,
            external_file_access=False,
        ).value
    root = parse(html, file)
    for link in root.xpath(_NOT_TEXT) if root is not None else ():
        link.drop_tree()
    if not (text := text_of(root)):
        raise InputError(f"{file} has no text. If it holds scanned pages, run OCR on them first.")
    return Document(text)
