"""Takes the stumbles out of English speech. Where a word might mean something, it stays."""

import regex

from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.words import one_line, words

_NUMBER = (
    r"(?:\d+|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)"
)
_IS_NUMBER = regex.compile(rf"(?i)\b{_NUMBER}\b")
# The few words before a speaker breaks off, as research corpora mark it.
_RESTART = regex.compile(r"(?:^|(?<=[.?!,] ))(?:[\w']+ ){0,4}\{disfmarker\} ")
_MATTERS = regex.compile(rf"(?i)\b(?:no\w*|never|if|unless|{_NUMBER})\b|n't")
_NOISE = regex.compile(r"\{\w{1,20}\}|[\[(](?i:inaudible|crosstalk|laugh\w*|pause|applause)[\])]")
_FILLER = regex.compile(
    rf"""(?x) (?<![\w'-])
    (?: [Uu]h\ ?-\ ?huh | [Mm]m?\ ?-\ ?h?mm? | [Uu]u*[hm]+ | [Ee]rm? | [Aa]h | [Ee]h
      | [Oo]h(?!\ {_NUMBER}) | [Hh]m+ | (?<!{_NUMBER}\ )[Mm]m+ | [Yy]eah | [Yy]ep
      | I\ mean(?!\ (?:it|that|by)\b) | [Bb]asically
      | (?<=^|[,.?!]\ |\b(?:so|um|uh|and|So|Um|Uh)\ )(?i:okay|ok|'kay|alright)
      | (?<!\b(?i:do|did|if|as|don't)\ )[Yy]ou\ know(?=\ ?[,.]|\ (?:we|I|it|like|um|uh)\b)
      | (?<=,\ )like(?=\ ?,)
      | (?<=(?:\b(?:is|was|are|be|just|to|I|we|you|it)|'s|'re)\ )(?:sort|kind)\ of
    ) (?![\w'-])\ ?,?"""
)
_SPELLED_OUT = regex.compile(r"\b(?:\p{L}_)+")
_SPACED_PUNCTUATION = regex.compile(r" +(?=[,.?!;:]|'(?:s|t|d|m|ll|re|ve)\b|n't\b)")
_SPACED_HYPHEN = regex.compile(r"(?<=\p{L}) - (?=\p{L})")
_AFTER_A_STOP = regex.compile(r"(?<=\w{3}[.?!][ ,.]{0,9} )\p{Ll}")
_REPEAT = regex.compile(r"(?i)(?<![\w'])((?:[\p{L}']+ ){0,4}?[\p{L}']+)(?:,? \1(?!\w|'t))+")
# "ge get" and "w we"
_FALSE_START = regex.compile(rf"(?<![\w'.-]|{_NUMBER} )(\p{{Ll}}{{1,2}})[ -](?=\1\p{{L}})")
_OPENING = regex.compile(
    r"""(?ix) ^(?: (?:and|so(?!\ (?:far|many|much|few|long)\b)
      |but|then|yes|anyway|because|'cause|or|actually)(?![\w'-])
      | (?:well|right|now|like)(?=,|\ (?:I|we|you|it|the|that|this|there|they|if|so)\b)
      | no, | [\ ,.;] )+"""
)
_ENDING = regex.compile(r"(?ri)(?:[ ,.]+(?:and|but|or|because)\b|,\s*(?:right|so)\b)*[ ,.]*$")


def without_fillers(said: str) -> str:
    said = _RESTART.sub(lambda found: found[0] if _MATTERS.search(found[0]) else "", said)
    said = _SPELLED_OUT.sub(lambda letters: letters[0].replace("_", ""), _NOISE.sub(" ", said))
    said = _SPACED_HYPHEN.sub("-", one_line(_FILLER.sub(" ", one_line(said))))
    return _SPACED_PUNCTUATION.sub("", said)


def without_stumbles(said: str) -> str:
    """Less its fillers, false starts and repeats."""
    text = without_fillers(said)
    text = _FALSE_START.sub(lambda part: part[0] if _is_a_word(part[1]) else "", text)
    for _ in range(2):  # a repeat can hold another
        text = _REPEAT.sub(lambda found: found[0 if _IS_NUMBER.search(found[1]) else 1], text)
    text = regex.sub(r"^[ ,.;]+|,[ ,]*(?=[,.?!])", "", text)
    return text[:1].upper() + text[1:]


def tidied(said: str) -> list[str]:
    """The sentences of one turn, less their repeats and false starts."""
    # A filler often opened the sentence, and took its capital with it.
    sentences = split_sentences(_AFTER_A_STOP.sub(lambda first: first[0].upper(), said))
    return list(filter(None, map(_tidied, sentences)))


def _tidied(text: str) -> str:
    text = _FALSE_START.sub(lambda part: part[0] if _is_a_word(part[1]) else "", text)
    for _ in range(2):  # a repeat can hold another
        text = _REPEAT.sub(lambda found: found[0 if _IS_NUMBER.search(found[1]) else 1], text)
    text = regex.sub(r",[ ,]*(?=[,.?!])", "", _OPENING.sub("", text))
    if not words(text):
        return ""
    if text[-1] not in "?!":
        text = _ENDING.sub("", text, 1) + "."
    return text[0].upper() + text[1:]


def _is_a_word(start: str) -> bool:
    return start in ("a", "go") or (len(start) > 1 and start in stop_words("en"))
