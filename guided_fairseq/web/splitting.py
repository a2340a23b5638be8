"""A document as the page shows it: the library's own sentences, in their paragraphs."""

from itertools import groupby

from guided_fairseq.document.document import as_document


def split(text: str) -> dict[str, list]:
    sentences = as_document(text).sentences
    blocks = groupby(sentences, lambda sentence: sentence.block)
    return {
        "sentences": [sentence.text for sentence in sentences],
        "paragraph_starts": [next(own).number for _, own in blocks],
    }
