"""A document as the page shows it: the library's own sentences, in their paragraphs."""

from guided_fairseq.text.sentences import sentence_starts, split_sentences
from guided_fairseq.text.wrapping import unwrap


def split(document: str) -> dict[str, list]:
    sentences, text = split_sentences(document), unwrap(document)
    starts = sentence_starts(text, sentences)
    return {
        "sentences": sentences,
        "paragraph_starts": [
            number
            for number, (before, at) in enumerate(zip([0, *starts], starts, strict=False), 1)
            if number == 1 or _opens_a_line(text[before:at])
        ],
    }


def _opens_a_line(before: str) -> bool:
    return "\n" in before[len(before.rstrip()) :]
