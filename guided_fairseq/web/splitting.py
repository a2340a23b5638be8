"""A document as the page shows it: the library's own sentences, in their paragraphs."""

from itertools import groupby

from guided_fairseq.document.blocks import whereabouts
from guided_fairseq.document.document import as_document
from guided_fairseq.files.documents.plain_text import structured


def split(text: str) -> dict[str, object]:
    sentences = as_document(text).sentences
    blocks = groupby(sentences, lambda sentence: sentence.block)
    return {
        "sentences": [sentence.text for sentence in sentences],
        "paragraph_starts": [next(own).number for _, own in blocks],
        **whereabouts(sentences),
    }


def split_as_a_file(text: str) -> dict[str, object]:
    """Pasted tables, timed turns and mail are written out as a text file's are."""
    document = text if as_document(text).files else structured(text)
    return {"document": document, **split(document)}
