"""Notices a column that has a document's name and holds something else.

Scrapers often name the outlet or the address "source", and the article "content" or "full_text".
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.messages import Message
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)

SAMPLE = 100  # rows
_LONGEST_LABEL, _FEWEST_WORDS = 6, 3  # words
_LONGEST_SUMMARY_OF_A_LABEL = 20  # words; a test's or a translation's rows can be as short
_SENTENCE = regex.compile(r"(?r)\s.*\p{Sentence_Terminal}\W*$|[。！？]$")


def check_source_column(
    rows: Sequence[Row], usual: Collection[str], others: Collection[str], taken: Collection[str]
) -> None:
    """`usual` are the names of a document, `others` of other roles, and `taken` the user's own."""
    rows = [row for row in rows if row.source]
    columns = defaultdict(list)
    for name, value in (item for row in rows for item in row.fields.items()):
        if isinstance(value, str) and name.strip().casefold() not in taken:
            columns[name].append(value.strip())
    if not columns:
        return
    longest = max(columns, key=lambda name: sum(map(len, columns[name])))
    key, rival, sources = longest.strip().casefold(), columns[longest], [row.source for row in rows]
    least = _LONGEST_SUMMARY_OF_A_LABEL if key in others else _FEWEST_WORDS
    message = Message(
        "{}: the document would be {!r:.60}, and the field {!r} looks more like one. "
        "Name the right field, as in {source_field:{}}.",
        *(rows[0].place, sources[0], longest, longest),
    )
    labels = sum(map(is_label, sources))
    is_longer = _words(rival) >= max(least * len(rival), 2 * _words(sources))
    if labels >= 0.8 * len(sources) and is_longer:
        raise InputError.naming(message.template, *message.values)
    if key in usual and sum(map(len, rival)) > 4 * sum(map(len, sources)):
        logger.warning(message)


def is_label(text: str) -> bool:
    """A few words that are no sentence."""
    return _words([text]) <= _LONGEST_LABEL and not _SENTENCE.match(text)


def _words(texts: Sequence[str]) -> int:
    """A script with no spaces counts by its letters."""
    return sum(max(len(text.split()), 0 if text.isascii() else len(text) // 8) for text in texts)
