"""A document as a model reads it: in passages that bring their heading, lead-in and speaker."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby, pairwise

import regex
from dateutil import parser as dates

from guided_fairseq.document.blocks import Block, Kind, Sentence, spoken
from guided_fairseq.document.document import Document, once_for_a_document
from guided_fairseq.document.kinds import heading_of
from guided_fairseq.finding.by_words import WordRanking, WordShares, in_base_forms
from guided_fairseq.finding.extremes import with_extremes
from guided_fairseq.finding.identifiers import IdentifierIndex
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.progress import stoppable
from guided_fairseq.text.scripts import main_script
from guided_fairseq.text.speech import without_stumbles
from guided_fairseq.text.typography import TICKED, UNTICKED
from guided_fairseq.text.words import one_line, words

_SHORTEST, _PASSAGE = 15, 60  # words
_ENDED = regex.compile(r"""(?r)[\p{Terminal_Punctuation}]["'”’)\]]*$""")
_DATE = regex.compile(r"(?m)(?:^|; )(?:Date|Sent): ([^;\n]+)")
_HEAD_LINES, _LONGEST_HEADING = 4, 3  # sentences
# The reader's vocabulary lacks these.
_SPELLED_OUT = {ord(TICKED): "(ticked)", ord(UNTICKED): "(not ticked)"}
_LESS_THAN = regex.compile(r"<(?= ?\p{Sc}?\d)")


class Passages:
    """A "place" is an index into `sentences`."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.lines = list(map(_line, stoppable(sentences)))  # each as a model reads it
        self._join_run_ons()
        self.lead_ins: dict[int, int] = {}  # of each item, the place of the sentence above its list
        self._headings: list[Sequence[int]] = []  # of each sentence, the places of its heading
        self._order = list(range(len(sentences)))  # of each sentence, its turn to be read
        self.latest: list[int] = []  # the places of each thread's latest message
        self.earlier: set[int] = set()  # and those of its other messages
        self._find_context()
        self.tables = self._find_tables()  # the places of each one's rows
        for rows in stoppable(self.tables):
            self._mark_extremes(rows)
        for _, own in groupby(range(len(sentences)), lambda at: sentences[at].block.file):
            self._mark_messages(list(own))

    @cached_property
    def spans(self) -> list[list[int]]:
        """The places of each passage. None crosses a heading or the end of a file."""
        spans: list[list[int]] = []
        size, before = 0, None
        said = filter(self.lines.__getitem__, range(len(self.lines)))
        for block, run in groupby(said, lambda place: self.sentences[place].block):
            sizes = {place: self.sizes[place] for place in run}
            is_full = block.kind == Kind.HEADING or size + sum(sizes.values()) > _PASSAGE
            is_new = not before or before.file != block.file
            if is_new or (is_full and before and before.kind != Kind.HEADING):
                spans.append([])
                size = 0
            for place, own in sizes.items():
                if size + own > _PASSAGE and size >= _SHORTEST:
                    spans.append([])
                    size = 0
                spans[-1].append(place)
                size += own
            before = block
        return spans

    @cached_property
    def texts(self) -> list[str]:
        return list(map(self.text, stoppable(self.spans)))

    @cached_property
    def sizes(self) -> list[int]:
        """Of each line, in words."""
        return [len(line.split()) for line in self.lines]

    @cached_property
    def word_ranking(self) -> WordRanking:
        """Of the passages."""
        return WordRanking(self.texts)

    @cached_property
    def word_shares(self) -> WordShares:
        return WordShares(self.lines)

    @cached_property
    def identifiers(self) -> IdentifierIndex:
        return IdentifierIndex(self.lines)

    @cached_property
    def row_names(self) -> dict[int, str]:
        """By each row's place, its first cell in base forms, if that says anything."""
        rows = stoppable(chain.from_iterable(self.tables))
        cells = {at: self.sentences[at].text.partition("; ")[0].partition(": ")[2] for at in rows}
        return {at: in_base_forms(name) for at, name in cells.items() if content_words(name)}

    @cached_property
    def is_latin(self) -> bool:
        """Whether it is in the one script that the models read."""
        return main_script(" ".join(self.lines[:200])) == "Latin"

    def with_context(self, places: Iterable[int]) -> list[int]:
        """In the order of reading, with the heading and the lead-ins of each."""
        found = set[int]()
        for place in places:
            found.update([place, *self._headings[place]])
            while place in self.lead_ins:
                found.add(place := self.lead_ins[place])
        return sorted(filter(self.lines.__getitem__, found), key=self._order.__getitem__)

    def size(self, places: Iterable[int]) -> int:
        return sum(self.sizes[place] for place in self.with_context(places))

    def text(self, places: Iterable[int]) -> str:
        return " ".join(self._labelled(self.with_context(places)))

    def _labelled(self, places: Sequence[int]) -> Iterator[str]:
        file = speaker = None
        for place in places:
            block = self.sentences[place].block
            if block.file != file:
                yield _ended(f"# {block.file}")
            own = block.speaker if block.kind == Kind.TURN else None
            if own and own != speaker:
                yield f"{own}:"
            file, speaker = block.file, own
            yield self.lines[place]

    def _join_run_ons(self) -> None:
        """Speech with no full stops was cut at any word, where no sentence ends."""
        for place, (own, following) in enumerate(pairwise(self.sentences)):
            if own.block is following.block and own.text[-1].isalnum():
                self.lines[place] = self.lines[place].removesuffix(".")

    def _find_context(self) -> None:
        heading: list[int] = []
        last: dict[str, int] = {}
        for place, sentence in enumerate(self.sentences):
            block = sentence.block
            if block.kind == Kind.HEADING:
                goes_on = heading and self.sentences[heading[-1]].block is block
                heading = [*heading, place][:_LONGEST_HEADING] if goes_on else [place]
            elif heading and not self._stands_under(block, heading[0]):
                heading = []
            self._headings.append(heading)
            if block.lead_in in last:
                self.lead_ins[place] = last[block.lead_in]
            last[sentence.text] = place

    def _stands_under(self, block: Block, heading: int) -> bool:
        """The heading above it is not its own where that one is hidden, or in another file."""
        return (block.heading or "").startswith(heading_of(self.sentences[heading].text))

    def _find_tables(self) -> list[list[int]]:
        def first_column(place: int) -> str | None:
            is_row = self.sentences[place].block.kind == Kind.ROW
            return self.lines[place].partition(": ")[0] if is_row else None

        return [list(run) for name, run in groupby(range(len(self.lines)), first_column) if name]

    def _mark_extremes(self, rows: Sequence[int]) -> None:
        marked = with_extremes([self.lines[place].removesuffix(".") for place in rows])
        for place, row in zip(rows, marked, strict=True):
            self.lines[place] = _ended(row)

    def _mark_messages(self, places: list[int]) -> None:
        """The latest message of one file's thread is read first, and says that it is the latest."""
        starts = [at for at in places if _opens_a_message(self.sentences, at)]
        if len(starts) < 2:
            return
        ends = [*starts[1:], places[-1] + 1]
        messages = [range(start, end) for start, end in zip(starts, ends, strict=True)]
        heads = ("\n".join(self.lines[at : at + _HEAD_LINES]) for at in (starts[0], starts[-1]))
        if _is_before(*heads):
            messages.reverse()
        for turn, place in enumerate((at for own in messages for at in own), starts[0]):
            self._order[place] = turn
        for message in messages:
            age = "Latest" if message is messages[0] else "Earlier"
            self.lines[message[0]] = f"# {age} message. {self.lines[message[0]].lstrip('# ')}"
        self.latest += messages[0]
        self.earlier.update(*messages[1:])


@once_for_a_document
def passages_of(document: Document) -> Passages:
    return Passages(document.sentences)


def _line(sentence: Sentence) -> str:
    text = sentence.text
    if sentence.block.kind == Kind.HEADING:
        text = f"# {heading_of(text)}"
    elif sentence.block.kind == Kind.ITEM:  # the writer would run the items into one sentence
        text = text.removesuffix("; and")
    elif sentence.block.kind == Kind.TURN:
        text = without_stumbles(spoken(sentence))
    text = _LESS_THAN.sub("less than ", text.translate(_SPELLED_OUT))
    return _ended(one_line(text)) if words(text) else ""


def _ended(line: str) -> str:
    """A model reads one line, in which a heading or an item would run into what follows."""
    return line if _ENDED.match(line) else f"{line}."


def _opens_a_message(sentences: Sequence[Sentence], place: int) -> bool:
    block = sentences[place].block
    is_first = not place or sentences[place - 1].block is not block
    is_head = block.kind == Kind.HEADING and sentences[place].text.startswith("From: ")
    return is_first and is_head and bool(block.speaker)


def _is_before(head: str, other: str) -> bool:
    """Whether its date is, whether 3/4 is in March or in April. Mail programs put it after."""
    written = [found[1] for each in (head, other) if (found := _DATE.search(each))]
    with suppress(ValueError, OverflowError):
        both_ways = (
            [dates.parse(each, fuzzy=True, ignoretz=True, dayfirst=way) for each in written]
            for way in _ways_to_read(written)
        )
        return len(written) == 2 and all(first < second for first, second in both_ways)
    return False


def _ways_to_read(written: Sequence[str]) -> list[bool]:
    """Whether the day may stand before the month. After the year, it never does."""
    return [False] if all(regex.match(r"\d{4}\b", each) for each in written) else [False, True]
