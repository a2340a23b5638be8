"""Turns what someone said in a meeting into a sentence that names them."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from guided_fairseq.document.blocks import Kind, Sentence
from guided_fairseq.rules.meetings.speech import tidied, without_fillers
from guided_fairseq.text.transcripts import labelled
from guided_fairseq.text.words import words

_FEWEST_WORDS, _MOST_WORDS = 6, 45
_OPINION = regex.compile(
    r"(?i)^I (?:do |also |just |really )?(?:think|thought|guess|believe|reckon|feel)"
    r"(?: that(?= (?:the|we|it|this|there|a)\b))?,? (?=\w)"
)
_ONE_PERSON = regex.compile(
    r"\b(?:I|[Mm]e|[Mm]y|mine|myself|[Yy]ou|[Yy]our|yours|yourself|[Ll]et's)\b"
)
_WRITTEN = {
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "got to",
    "dunno": "don't know",
    "'cause": "because",
    "cuz": "because",
    "'em": "them",
    "kinda": "kind of",
}
_REPORTED = {
    "we": "they",
    "us": "them",
    "our": "their",
    "ours": "theirs",
    "ourselves": "themselves",
    # Reported speech moves back a tense. "Can" and "will" are nouns too, but seldom.
    "is": "was",
    "are": "were",
    "has": "had",
    "can": "could",
    "will": "would",
    "isn't": "was not",
    "aren't": "were not",
    "can't": "could not",
    "cannot": "could not",
    "won't": "would not",
    "don't": "did not",
    "doesn't": "did not",
}
_ENDINGS = {"s": "is", "re": "are", "ll": "will", "ve": "had"}
_CONTRACTED = regex.compile(
    r"(?i)(?<=\b(?:it|that|there|he|she|we|they|what|who))'(?P<ending>(?-i:s|re|ll|ve))\b"
    r"(?=(?P<perfect> (?:been|got)\b)?)"
)
_SUGGESTS = regex.compile(
    r"(?i)^(?:(?:maybe|perhaps) )?(?:we|it|they) (?:should|could)\b|^(?:maybe|perhaps) we can\b"
)
_MAYBE = regex.compile(r"(?i)^(?:maybe|perhaps) ")
_WORD = regex.compile(r"(?<![\w'])'?\p{L}+(?:'t\b)?")
_BROKEN_OFF = regex.compile(
    r"(?i)\b(?:an?|the|of|to|if|that's|it's|we|I|like|for|with|is|and|or|very|just)\.$"
)
_ASKS = regex.compile(
    r"(?i)\?|^(?:shall|should|can|could|do|does|is|are|would|will) (?:we|you|it|I)\b"
)
# A list of things is no statement. Nearly every spoken one has one of these, or a pronoun's verb.
_VERB = regex.compile(
    r"(?i)\b(?:is|are|was|were|ha(?:s|ve|d)|do(?:es)?|did|can|could|will|would|should|must|may"
    r"|might|needs?|wants?|\w{3,}ed|\w+n't|(?:I|we|you|they|it|he|she) \w+)\b|'(?:s|re|ll|ve|m)\b"
)
# Only these are sure to start a clause, which "said that" needs.
_CLAUSE = regex.compile(
    r"(?i)(?:an?|all|he|if|in|it|its|maybe|most|one|our|people|perhaps|she|some|that|the|their"
    r"|there|these|they|this|those|we|when)\b"
)


# A turn of no more words than this only shows that someone is listening.
_LONGEST_MURMUR = 2


class Statement(NamedTuple):
    speaker: str
    text: str
    place: int = 0  # of the document's sentence in which it starts


def statements(sentences: Sequence[Sentence]) -> list[Statement]:
    """In order, and tidied. One goes on over a listener's "mm-hmm"."""
    runs: list[tuple[str, int, list[str]]] = []
    turns = (each for each in enumerate(sentences) if each[1].block.kind == Kind.TURN)
    for block, own in groupby(turns, lambda each: each[1].block):
        turn = {place: without_fillers(spoken(sentence)) for place, sentence in own}
        goes_on = bool(runs) and runs[-1][0] == block.speaker
        is_murmur = not goes_on and len(words(" ".join(turn.values()))) <= _LONGEST_MURMUR
        for place, said in () if is_murmur else turn.items():
            if not (goes_on and runs[-1][2][-1][-1:] not in ".?!"):
                runs.append((block.speaker or "", place, []))
            runs[-1][2].append(said)
            goes_on = True
    return [
        Statement(speaker, text, place)
        for speaker, place, said in runs
        for text in tidied(" ".join(said))
    ]


def spoken(sentence: Sentence) -> str:
    """Less the speaker's name, with which a turn's first sentence starts."""
    turn = labelled(sentence.text)
    if turn and turn[0] == sentence.block.speaker:
        return turn[1]
    return sentence.text


def short_name(speaker: str) -> str:
    """Less a role in brackets."""
    return speaker.partition(" (")[0].strip()


def reported(statement: Statement) -> str:
    """Empty for a question, or for what is too short, too long or broken off."""
    speaker, text = short_name(statement.speaker), statement.text.replace('"', "").strip()
    if (
        _ASKS.search(text)
        or _BROKEN_OFF.search(text)
        or not _FEWEST_WORDS <= len(text.split()) <= _MOST_WORDS
    ):
        return ""
    if not _VERB.search(text):
        return ""
    text = _swapped(" ".join(text.split()), _WRITTEN)
    claim = _OPINION.sub("", text)
    # "I" and "you" would have to be guessed at, so those words are quoted as they were.
    if _ONE_PERSON.search(claim) or not _CLAUSE.match(claim):
        return f'{speaker} said, "{text}"'
    verb = "thought" if claim != text else "said"
    if _SUGGESTS.search(claim):
        verb, claim = "suggested", _MAYBE.sub("", claim)
    claim = _swapped(_CONTRACTED.sub(_written_out, claim), _REPORTED)
    return f"{speaker} {verb} that {claim[0].lower()}{claim[1:]}"


def _written_out(found: regex.Match) -> str:
    if found["ending"] == "s" and found["perfect"]:
        return " has"
    return f" {_ENDINGS[found['ending']]}"


def _swapped(text: str, words: dict[str, str]) -> str:
    def swap(word: regex.Match) -> str:
        # "US" is no pronoun, and "Will" no verb.
        is_name = word[0].isupper() or (word.start() > 0 and word[0].istitle())
        other = None if is_name else words.get(word[0].lower())
        return word[0] if other is None else other.capitalize() if word[0][0].isupper() else other

    return _WORD.sub(swap, text)
