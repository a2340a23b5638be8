"""Finds what cannot be read, and for which a model could only invent a summary."""

import regex

from guided_fairseq.document.document import Document
from guided_fairseq.inference.chat_model import AnyModel
from guided_fairseq.inference.model import Model
from guided_fairseq.messages import Note
from guided_fairseq.text.bangla import is_bangla
from guided_fairseq.text.bijoy import BIJOY_NOTE, looks_like_bijoy
from guided_fairseq.text.scripts import main_script
from guided_fairseq.text.vocabularies import UNK, BytePairs, Words

_ADDRESSES = regex.compile(
    r"(?i)(?:\s*+<?(?:https?://|www\.)\S++)++\s*|\s*[\w.-]+\.\p{L}{2,6}/\S*\s*"
)
# English takes a token for four letters. A script that the vocabulary never saw is read in bytes.
_MOST_TOKENS_A_CHARACTER = 0.8
# Other vocabularies turn what they lack into unknown tokens. T5's does so to a sixth of Russian.
_MOST_UNKNOWN = 0.1
_SAMPLE = 2000  # characters
_WORD = regex.compile(r"[\p{L}\p{M}]+")


def gaps_in(document: Document) -> list[Note]:
    """What its reader could not read. A row or a pasted text has had no reader."""
    gaps = document.gaps or [BIJOY_NOTE] * looks_like_bijoy(document)
    return [Note("Could not read all of {}: {}.", (gap,)) for gap in gaps]


def why_unreadable(document: str, model: AnyModel) -> Note | None:
    if _ADDRESSES.fullmatch(document):
        return Note("Found only a web address in {}. Pages are not fetched: give the page's text.")
    if not isinstance(model, Model):  # a chat server does not tell what its model reads
        return None
    script = None if document.isascii() else main_script(document)
    if model.writes_headlines and document.strip() and not is_bangla(document):
        return Note("Wrote no headline for {}, since the model reads only Bangla.")
    if script is None or not (_reads_bytes(document, script, model) or _lacks(document, model)):
        return None
    remedy = "Name a model for that language with {model}."
    if script == "Bengali":
        script, remedy = "Bangla", "For a Bangla headline, use {model:bangla-headlines}."
    unread = "many of its letters" if script == "Latin" else f"{script} script"
    return Note("Wrote no summary of {}, since the model cannot read {}. " + remedy, (unread,))


def _reads_bytes(document: str, script: str, model: Model) -> bool:
    if script == "Latin" or not (model.is_stock and isinstance(model.tokenizer.source, BytePairs)):
        return False
    words = (word for word in document[: 100 * _SAMPLE].split() if not word.isascii())
    sample = " ".join(words)[:_SAMPLE]
    return len(model.tokenizer.encode_source(sample)) > _MOST_TOKENS_A_CHARACTER * len(sample)


def _lacks(document: str, model: Model) -> bool:
    """Whether the vocabulary lacks its letters. One of whole words lacks rare words in any text."""
    if isinstance(model.tokenizer.source, Words):
        return False
    words = _WORD.findall(document[: 100 * _SAMPLE])
    sample = " ".join(words[:: max(1, sum(map(len, words)) // _SAMPLE)])
    ids = model.tokenizer.encode_source(sample)
    return ids.count(UNK) > _MOST_UNKNOWN * len(ids)
