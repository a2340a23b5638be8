"""Mends a model's slips of punctuation and letter case. It changes no word."""

import regex

# BART can leave out the space after a full stop or write two, and T5 puts a space before it.
_LOOSE_STOP = regex.compile(r"(?<=\p{Ll}{2})(?:\.(?=\p{Lu}\p{Ll})|\.\.(?!\.))| \.(?= |$)")
# A news model ends a sentence with a quotation mark alone, as the highlights that it learned do.
_LAST_QUOTATION = regex.compile(r'(?<=\w)"( ["“]?\p{Lu}\w*|$)')
# Kept from repeating a run of tokens, a search repeats the word with a stray capital.
_CAPITAL_WITHIN = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{L}+|\b\p{L}*\p{Ll}\p{Lu}\p{L}*")


class Tidier:
    def __init__(self, document: str) -> None:
        self._document = document
        found = regex.findall(r"\p{L}+", document)
        self._words, self._spellings = set(found), {word.lower(): word for word in found}

    def __call__(self, text: str) -> str:
        """With a full stop wherever a sentence ends, so that each is checked by itself."""
        text = _LAST_QUOTATION.sub(self._closed, _LOOSE_STOP.sub(". ", text))
        return _CAPITAL_WITHIN.sub(self._respelled, text)

    def _closed(self, mark: regex.Match) -> str:
        goes_on = mark[1] and mark.string[mark.start() - 1 : mark.end()] in self._document
        return mark[0] if goes_on else f".{mark[0]}"

    def _respelled(self, word: regex.Match) -> str:
        return word[0] if word[0] in self._words else self._spellings.get(word[0].lower(), word[0])
