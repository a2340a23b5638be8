"""Finds what a sentence takes for granted, such as who "they" are or which "the plan" is."""

from collections.abc import Sequence

import regex

from guided_fairseq.guidance.terms import STOP_WORDS, content_words

_LEANS_BACK = regex.compile(
    r"""(?ix) ["'“‘]? (?:(?:But|And|So|Yet|Still|Now|Then|However),?\ )?
    (?: He | She | They | His | Her | Their | Its | Both | These | Those | That | Such
      | The\ \d+-year-old(?!\ (?!(?:is|was|ha[sd]|said|says|told|\w+ed|who|will)\b)\p{L})
      | This (?!\ (?:week|month|year|morning|summer|winter))
      | It (?!(?:'s|\ is|\ was|\ has\ been)\ (?:\w+\ )?\w+\ (?:that|to|whether|if|how|why)\b)
    )\b"""
)
# "Floods of that size", and a quotation that ends in "she said".
_POINTS_BACK = regex.compile(
    r"\bof (?:that|those|these) (?!who|which|the\b)\p{Ll}{3}"
    r"""|,["'”’]? (?:he|she|they) (?:sa(?:id|ys?)|told|add(?:ed|s)|wrote)\b"""
)
_WITHIN_A_QUOTATION = regex.compile(
    r"""^["“][^"”]*["”]?$|^['‘](?:[^'’]|['’](?=\w))*['’]?$|^[^"'“‘]*[.!?]["'”’]$"""
)
_SPEAKS = regex.compile(r"\b(?:sa(?:ys?|id)|told|tells|add(?:s|ed)|wr[io]tes?|\w+ed \p{Lu}\w+\.$)")
# "the plan", where nothing after the noun says which.
_BARE_NOUN = regex.compile(
    r"\b[Tt]he (?P<noun>\p{Ll}{3,})\b"
    r"(?!-| (?:of|to|that|for|on|between|against|which|who)\b| (?:by|in|at|from) \p{Lu})"
)
# Each can stand for a whole earlier sentence.
_GENERAL_NOUN = regex.compile(
    "accident|agreement|announcement|attack|ban|bill|case|crash|deal|decision|idea|incident"
    "|lawsuit|measure|move|plan|policy|program(?:me)?|project|proposal|ruling|scheme"
)
_REPORTS = regex.compile(
    r"(?:He|She|They) (?:also )?(?:sa(?:ys?|id)|claim|argue|believe|fear|warn|think)"
)
_NAME = regex.compile(r"\b\p{Lu}\p{L}+")
_FARTHEST_BACK = 4


def leans_back(sentence: str) -> bool:
    """Whether it opens with a word such as "they", or is someone's words without their name."""
    is_unsigned = _WITHIN_A_QUOTATION.search(sentence) and not _SPEAKS.search(sentence)
    return bool(is_unsigned or _LEANS_BACK.match(sentence) or _POINTS_BACK.search(sentence))


def anchor(place: int, sentences: Sequence[str]) -> int | None:
    """The sentence that says whom one at `place` leans back on: itself, or one shortly before."""
    nearest_first = range(place, max(-1, place - _FARTHEST_BACK), -1)
    return next((each for each in nearest_first if not leans_back(sentences[each])), None)


def has_its_subject(before: str, sentence: str, anchor: str) -> bool:
    """Whether the text `before` a pronoun names someone whom the document's `anchor` does."""
    earlier, own, needed = (set(_NAME.findall(text)) for text in (before, sentence, anchor))
    return any(name.lower() not in STOP_WORDS for name in (earlier & needed) - own)


def introduction(opening: str, place: int, sentences: Sequence[str]) -> tuple[str, int] | None:
    """For "the wall" in `opening`: the noun, and the sentence before `place` that has "a wall"."""
    for noun in _bare_nouns(opening):
        first_mention = regex.compile(rf"\b[Aa]n? (?:[\w$.,-]+ ){{0,3}}{noun}\b")
        if first_mention.search(opening) or first_mention.search(sentences[place]):
            continue
        for earlier, sentence in enumerate(sentences[:place]):
            if first_mention.search(sentence) and not leans_back(sentence):
                return noun, earlier
        if is_general(noun) and place > 0:
            return next(
                ((noun, each) for each in range(place) if len(sentences[each].split()) > 7), None
            )
    return None


def shortened_name(sentence: str, place: int, sentences: Sequence[str]) -> tuple[str, int] | None:
    """For "the groups" soon after "conservation groups": the noun, and where it stood in full."""
    for noun in _bare_nouns(sentence):
        for earlier in range(place - 1, max(-1, place - _FARTHEST_BACK), -1):
            before = regex.findall(rf"(\p{{L}}+) {noun}\b", sentences[earlier])
            if {word.lower() for word in before} - STOP_WORDS and not leans_back(
                sentences[earlier]
            ):
                return noun, earlier
    return None


def loses_its_subject(sentence: str, place: int, sentences: Sequence[str]) -> bool:
    """Whether its source says "they say that…", and `sentence` neither says who nor asks."""
    needed = anchor(place, sentences)
    if needed is None or needed == place or not _REPORTS.match(sentences[place]):
        return False
    own = set(content_words(sentence)) - set(content_words(sentences[place]))
    return own.isdisjoint(content_words(sentences[needed]))


def is_general(noun: str) -> bool:
    return bool(_GENERAL_NOUN.fullmatch(noun))


def _bare_nouns(sentence: str) -> list[str]:
    return [noun for noun in _BARE_NOUN.findall(sentence) if noun not in STOP_WORDS]
