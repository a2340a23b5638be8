"""Reads a transcript of a meeting: who spoke, and what they said less the stumbles of speech."""

from collections import Counter
from typing import NamedTuple

import regex

from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.words import one_line, words

_TURN = regex.compile(
    r"(?:[\[(]?\d[\d:.]{3,11}[\])]? +)?"  # a time stamp
    r"(?P<speaker>\p{Lu}[^:\n,;!?(]{0,60}?(?:\([^()\n]{1,120}\))?) ?: +(?P<said>.*)"
)
_LONGEST_NAME = 5  # words, before any bracket
# The few words before a speaker breaks off and starts again.
_RESTART = regex.compile(r"(?:^|(?<=[.?!,] ))(?:[\w']+ ){0,4}(?:\{disfmarker\}|--) ")
_NOISE = regex.compile(r"\{\w{1,20}\}|[\[(](?i:inaudible|crosstalk|laugh\w*|pause|applause)[\])]")
_FILLER = regex.compile(
    r"""(?ix) (?<![\w'-])
    (?: uh\ ?-\ ?huh | m+\ ?-\ ?h?m+ | u+[hm]+ | e+rm? | a+h | eh | oh | hm+ | (?<!\d\ )mm+
      | yeah | yep | okay | ok | 'kay | alright | i\ mean | basically
      | (?<!(?:do|did|if|as)\ )you\ know(?!\ (?:that|what|how|if|about|where)\b)
      | (?<=,\ )like(?=\ ?,)
      | (?<!\b(?:a|the|this|that|what|some|any|which|same|different)\ )(?:sort|kind)\ of
    ) (?![\w'-])\ ?,?"""
)
_SPELLED_OUT = regex.compile(r"\b(?:\p{L}_)+")
_SPACED_PUNCTUATION = regex.compile(r" +(?=[,.?!;:]|'(?:s|t|d|m|ll|re|ve)\b|n't\b)")
_SPACED_HYPHEN = regex.compile(r"(?<=\w) - (?=\w)")
_STRAY_LETTER = regex.compile(r"(?<![\w'.-])(?:[b-z]|th|wh|sh)(?= )")
_REPEAT = regex.compile(r"(?i)(?<![\w'])((?:[\p{L}']+ ){0,4}?[\p{L}']+)(?:,? \1(?!\w))+")
_FALSE_START = regex.compile(r"(?i)(?<![\w'])(\p{Ll}{2,3})[ -](?=\1\p{L})")
_OPENING = regex.compile(
    r"(?i)^(?:(?:and|so|but|well|right|now|then|yes|like|anyway|because|'?cause|or|actually)\b"
    r"|no,|[ ,.;])+"
)
_ENDING = regex.compile(r"(?ri)(?:[ ,.]+(?:and|so|but|or|because)\b|,\s*right\b)*[ ,.]*$")
# A turn of no more content than this only shows that someone is listening.
_LONGEST_MURMUR = 2


class Statement(NamedTuple):
    speaker: str
    text: str  # one sentence


def is_transcript(document: str) -> bool:
    """Most lines start with a name and a colon, and the same few people speak again and again."""
    lines = list(filter(str.strip, document.split("\n")))
    turns = Counter(turn[0] for line in lines if (turn := _turn(line)))
    recurring = [count for count in turns.values() if count > 1]
    return len(recurring) > 1 and sum(recurring) >= max(4, len(lines) / 2)


def statements(document: str) -> list[Statement]:
    """The sentences in order. One goes on over a listener's "mm-hmm"."""
    turns: list[tuple[str, list[str]]] = []
    for line in document.split("\n"):
        speaker, said = _turn(line) or (turns[-1][0] if turns else "", line)
        said = _without_fillers(said)
        if turns and turns[-1][0] == speaker:
            turns[-1][1].append(said)
        elif speaker and len(words(said)) > _LONGEST_MURMUR:
            turns.append((speaker, [said]))
    sentences = ((speaker, each) for speaker, said in turns for each in _sentences(" ".join(said)))
    return [Statement(speaker, text) for speaker, each in sentences if (text := _tidied(each))]


def _turn(line: str) -> tuple[str, str] | None:
    match = _TURN.match(line.strip())
    if not match or len(match["speaker"].partition("(")[0].split()) > _LONGEST_NAME:
        return None
    return match["speaker"], match["said"]


def _without_fillers(said: str) -> str:
    said = _RESTART.sub("", said)
    said = _SPELLED_OUT.sub(lambda letters: letters[0].replace("_", ""), _NOISE.sub(" ", said))
    said = _SPACED_HYPHEN.sub("-", one_line(_FILLER.sub(" ", one_line(said))))
    return _SPACED_PUNCTUATION.sub("", said)


def _sentences(said: str) -> list[str]:
    # A filler often opened the sentence, and took its capital with it.
    return split_sentences(
        regex.sub(r"(?<=\w{3}[.?!][ ,.]* )\p{Ll}", lambda first: first[0].upper(), said)
    )


def _tidied(sentence: str) -> str:
    text = one_line(_STRAY_LETTER.sub("", sentence))
    text = _FALSE_START.sub(
        lambda part: part[0] if part[1].lower() in stop_words("en") else "", text
    )
    text = _REPEAT.sub(r"\1", _REPEAT.sub(r"\1", text))
    text = regex.sub(r",[ ,]*(?=[,.?!])", "", _OPENING.sub("", text))
    if not words(text):
        return ""
    if text[-1] not in "?!":
        text = _ENDING.sub("", text, 1) + "."
    return text[0].upper() + text[1:]
