"""Cuts a summary into the sentences and words that are counted."""

import logging
import re
from collections.abc import Sequence

import regex

from guided_fairseq.messages import Message
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

logger = logging.getLogger(__name__)

LANGUAGES = ("en", "bn", "any")
PRESETS = ("pyrouge", "files2rouge")

# Line breaks, and what PreSumm, Pegasus and OpenNMT write in their place.
_BREAK = re.compile(r"\n|<[qn]>|</?t>")
_LONE_END_MARK = re.compile(r"(?<=[^.] [.!?])(?: (?!\.)|$)")  # not part of ". . ."
_ENDS_UNTOKENIZED = re.compile(r"[^\s.]{3}[.!?][\"'”’)]?$")
# CNN/DM's references look tokenized, but a sentence that ends in a quotation is left as it was.
_AFTER_END_MARK = re.compile(r" (?:(?<= [.!?] )|(?<=[a-z][.!?][\"'”’] )(?=[A-Z]))")
_QUOTED_PERIOD = re.compile(r"(?<=[a-z]{2})\.(?=[\"'”’] )")
_BEFORE_FINAL_PERIOD = re.compile(r"(?<![. ])(?=\.[\"'”’)\]]*$)")

# Of all that the Penn Treebank tokenizer does, only these change ROUGE's letters and digits.
_PTB_SPLIT = re.compile(
    r"(?<=[a-z])(?=n['’]t\b)|(?<=\bcan)(?=not\b)|(?<=\b(?:gon|wan))(?=na\b)|(?<=\bgot)(?=ta\b)"
    r"|(?<=\b(?:gim|lem))(?=me\b)|(?<=\B['’]t)(?=(?:is|was)\b)",
    re.IGNORECASE,
)
_PTB_SIGNS = str.maketrans(
    {
        "¢": " cents ",
        "¼": " 1/4 ",
        "½": " 1/2 ",
        "¾": " 3/4 ",
        "⅓": " 1/3 ",
        "⅔": " 2/3 ",
        "\xad": "",
    }
)
_PTB_BRACKETS = {"(": "LRB", ")": "RRB", "[": "LSB", "]": "RSB", "{": "LCB", "}": "RCB"}
# A bracket with a space on both sides has been through a tokenizer already.
_ATTACHED_BRACKET = re.compile(r"[][(){}](?:(?<=\S.)|(?=\S))")

# Every other byte becomes a space, so that one pass lower-cases and finds the words.
_ASCII_ONLY = bytes(
    ord(char.lower()) if char.isascii() and char.isalnum() else 32 for char in map(chr, range(256))
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD_OR_CHARACTER = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[^ {_UNSPACED}]+")
_LATIN = regex.compile(r"\p{Latin}")
_NOT_LATIN = regex.compile(r"(?V1)[[\p{L}\p{M}]--[\p{Latin}\p{Common}\p{Inherited}]]")
_BANGLA = regex.compile(r"\p{Bengali}")


def _is_tokenized(line: str) -> bool:
    return bool(_LONE_END_MARK.search(line)) and not _ENDS_UNTOKENIZED.search(line[-8:])


def summary_lines(text: str) -> list[str]:
    """The pieces between line breaks and sentence markers, with single spaces."""
    return [line for piece in _BREAK.split(text) if (line := " ".join(piece.split()))]


def summary_sentences(text: str) -> list[str]:
    """A summary's sentences. One of several lines is taken to be split already."""
    lines = summary_lines(text)
    if len(lines) != 1:
        return lines
    return _AFTER_END_MARK.split(lines[0]) if _is_tokenized(lines[0]) else split_sentences(lines[0])


def _files2rouge_sentences(line: str) -> list[str]:
    """It splits only where tokenizing has left a period on its own, so never at ! or ?."""
    if not _is_tokenized(line):
        line = " ".join(_BEFORE_FINAL_PERIOD.sub(" . ", part) for part in split_sentences(line))
    return _QUOTED_PERIOD.sub(" . ", line).split(" . ")


def _as_penn_treebank(line: str) -> str:
    line = _ATTACHED_BRACKET.sub(lambda match: f" -{_PTB_BRACKETS[match[0]]}- ", line)
    if not line.isascii():
        line = line.translate(_PTB_SIGNS)
    return _PTB_SPLIT.sub(" ", line.replace("&amp;", "&"))


def plain_words(text: str, lang: str) -> list[str]:
    """Unstemmed words: runs of ASCII letters and digits in English, else words of any script."""
    if lang == "en":
        return text.encode("ascii", "replace").translate(_ASCII_ONLY).decode().split()
    return _WORD_OR_CHARACTER.findall(" ".join(words(text)))


def summary_words(text: str, lang: str) -> list[str]:
    """`plain_words`, without the sentence markers."""
    return plain_words(_BREAK.sub(" ", text), lang)


def rouge_sentences(text: str, lang: str, preset: str, split: bool) -> list[list[str]]:
    """The unstemmed words of each sentence. Without `split`, each line is one sentence."""
    sentences = summary_lines(text)
    if lang == "en" and preset == "files2rouge":
        if split:
            sentences = [part for line in sentences for part in _files2rouge_sentences(line)]
        sentences = list(map(_as_penn_treebank, sentences))
    elif split:
        sentences = summary_sentences(text)
    return [plain_words(sentence, lang) for sentence in sentences]


def _in_another_script(texts: Sequence[str]) -> list[str]:
    return [
        text
        for text in texts
        if not text.isascii() and len(_NOT_LATIN.findall(text)) > len(_LATIN.findall(text))
    ]


def scoring_language(lang: str, references: Sequence[str], predictions: Sequence[str] = ()) -> str:
    """`lang`, unless English rules would delete most references, as ROUGE-1.5.5 silently does.

    Only the references decide, so that every system is scored by the same rules.
    """
    if lang != "en":
        return lang
    foreign = _in_another_script(references)
    if 2 * len(foreign) > sum(map(bool, references)):
        lang = "bn" if 2 * sum(bool(_BANGLA.search(t)) for t in foreign) > len(foreign) else "any"
        logger.warning(
            Message("The references are not in Latin script, so scoring with {lang:{}}.", lang)
        )
    elif count := len(foreign) + len(_in_another_script(predictions)):
        logger.warning(
            Message(
                "{} texts are mostly not in Latin script, and English ROUGE ignores such words. "
                "To count them, pass {lang:bn} or {lang:any}.",
                count,
            )
        )
    return lang
