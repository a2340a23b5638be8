"""Finds the documents for which a model could only invent a summary."""

import regex

from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.notes import Note
from guided_fairseq.text.scripts import main_script
from guided_fairseq.text.vocabularies import BytePairs

_ADDRESSES = regex.compile(
    r"(?i)(?:\s*+<?(?:https?://|www\.)\S++)++\s*|\s*[\w.-]+\.\p{L}{2,6}/\S*\s*"
)
# English takes a token for four letters. A script that the vocabulary never saw is read in bytes.
_MOST_TOKENS_A_CHARACTER = 0.8
_SAMPLE = 2000  # characters


def why_unreadable(document: str, model: Model) -> Note | None:
    if _ADDRESSES.fullmatch(document):
        return Note("Found only a web address in {}. Pages are not fetched: give the page's text.")
    script = main_script(document)
    if script in (None, "Latin") or not (
        model.is_stock and isinstance(model.tokenizer.source, BytePairs)
    ):
        return None
    sample = " ".join(word for word in document[: 100 * _SAMPLE].split() if not word.isascii())[
        :_SAMPLE
    ]
    if len(model.tokenizer.encode_source(sample)) <= _MOST_TOKENS_A_CHARACTER * len(sample):
        return None
    remedy = "Name a model for that language with {model}."
    if script == "Bengali":
        script = "Bangla"
        remedy = "For Bangla, train the gru_attention headline model, and name it with {model}."
    return Note(
        "Wrote no summary of {}, since the model cannot read {} script. " + remedy, (script,)
    )
