"""Bangla's endings and closed classes of words. Every word here is as `words` gives it."""

from functools import lru_cache

import regex

from guided_fairseq.text.numbers import plain_value, tokenize
from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.words import normalize, words


def _pattern(text: str) -> regex.Pattern[str]:
    return regex.compile(normalize(text))


_VOWEL = "[া-ৌঅ-ঔ]"
_NOUN_ENDINGS = [
    _pattern(f"(?<=..){ending}$")
    for ending in (
        f"(?<!{_VOWEL})(?:ে|ের|েরা)",
        f"(?<={_VOWEL})(?:র|য়|তে|য়ে|য়ের)",
        "(?:কে|দের|রা|টি|টা|টির|গুলো|গুলোর|গুলোতে|সহ|ও|ই)",
    )
]
_TENSE = "(?:চ্ছ|ছ)(?:ে|েন|ি|িল|িলেন)|লেন|বেন?"
_FINITE = _pattern(f".(?:{_TENSE})$")
_NOT_VERBS = _pattern("(?:ভাবে|হিস[ো]বে|^(?:তবে|কবে|কাছে|কাছাকাছি))$")
_HEADLINE_VERB = _pattern(f"(.+?)(?:{_TENSE}|লো?)$")
_ANY_VERB = _pattern(f"(.+?)(?:িয়ে|য়ে)?(?:{_TENSE}|লো?|তে|[েি]?ন|া?য়|ানোর?|ার?|ে)$")
_VOWEL_SIGNS = _pattern("[া-ৌ]")
_NEGATED_VERB = _pattern("(?:য়|[^া]ে|ন)নি$")
_NEGATIONS = frozenset(words("না নয় নেই নন নাই নি"))
# The verbs that a noun takes to make a predicate, in the forms that end a clause.
_LIGHT_VERBS = frozenset(
    words("""
    হয় হন হল হলো হলেন হচ্ছে হচ্ছেন হবে হবেন হয়েছে করেন করল করলো করলেন করছে করছেন করবে করবেন
    করেছে দেয় দেন দিল দিলো দিলেন দিচ্ছে দিচ্ছেন দেবে দেবেন নেয় নেন নিল নিলো নিলেন নিচ্ছে নিচ্ছেন
    নেবে নেবেন পায় পান পেল পেলো পেলেন পাচ্ছে পাচ্ছেন পাবে পাবেন যায় যান গেল গেলো গেলেন যাচ্ছে
    যাবে চায় চান আছে ছিল পারে পারেন বলেন বলল বললেন জানান জানায় জানাল জানালেন
    """)
)
_POSTPOSITIONS = frozenset(
    words(
        "জন্য থেকে সঙ্গে সাথে মধ্যে পর আগে নিয়ে দিয়ে কাছে ওপর উপর প্রতি বিরুদ্ধে পর্যন্ত কারণে হিসেবে ছাড়া মতো"
    )
)


def is_function_word(word: str) -> bool:
    closed = stop_words("bn"), _LIGHT_VERBS, _POSTPOSITIONS, _NEGATIONS
    return any(word in each for each in closed)


def is_negation(word: str) -> bool:
    return word in _NEGATIONS or bool(_NEGATED_VERB.search(word))


def is_finite_verb(word: str) -> bool:
    """The bare present of other verbs than the light ones looks like a noun, and is missed."""
    is_inflected = _FINITE.search(word) and not _NOT_VERBS.search(word)
    return bool(is_inflected) or word in _LIGHT_VERBS or (is_negation(word) and word != "না")


@lru_cache(maxsize=2**16)
def stems(word: str) -> frozenset[str]:
    """All that it may be a form of, as a noun. Those of "৪টি" and "চারজনের" hold "4"."""
    tokens = [] if word in _NEGATIONS else tokenize(word)
    if tokens and (value := plain_value(tokens[0].key)) is not None:
        return frozenset({str(value)})
    once = {ending.sub("", word) for ending in _NOUN_ENDINGS} | {word}
    return frozenset(once | {_NOUN_ENDINGS[0].sub("", each) for each in once})


@lru_cache(maxsize=2**16)
def verb_root(word: str, is_finite: bool = False) -> str | None:
    """Its consonants, if it ends as a verb can: "বাড়ল" and "বেড়েছে" differ in a vowel too."""
    found = (_HEADLINE_VERB if is_finite else _ANY_VERB).fullmatch(word)
    return _VOWEL_SIGNS.sub("", found[1]).replace("এ", "আ").replace("ও", "উ") if found else None
