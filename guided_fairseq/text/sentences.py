"""Splits a text into the sentences that `--highlight` counts, in linear time."""

from collections.abc import Iterator
from itertools import groupby

import regex

from guided_fairseq.progress import stoppable
from guided_fairseq.text.typography import RAISED, TICKED, UNTICKED, WITHIN_A_ROW, is_row
from guided_fairseq.text.words import normalize
from guided_fairseq.text.wrapping import unwrap


def _listed(text: str) -> frozenset[str]:
    return frozenset(normalize(text).split())


# Something always follows these.
_PREFIXES = _listed("""
    adm amb atty brig capt cf cmdr col cpl det dr e.g fr ft gen gov hon i.e insp lt maj messrs mr
    mrs ms msgr mt pfc pres prof pvt rep reps rev sen sens sgt spc supt viz vs
    bzw ggf inkl mme mlle sog sra srta vgl z.b zzgl
    অব অ্যাড ইঞ্জি ডা মিজ মুহা মোছা মোসা মোহা ব্রিগে রেজি
    আই আর ইউ এইচ এক্স এন এফ এম এল এস ওয়াই কিউ জেড ডব্লিউ
""")
# These end a sentence only before one of the openers below.
_ABBREVIATIONS = _listed("""
    al ala approx ariz assn ave blvd bros calif co colo conn corp dept esq fla ga inc jr kan ky
    lb lbs ltd md mich minn neb nev okla oz ph rd sq sr st tbsp tenn tsp univ va vt wis wyo
""")
_BEFORE_NUMBERS = _listed("""
    abs art ca ch eq fig figs no nos nr pp ref sec tk rs vol
    jan feb mar apr jun jul aug sep sept oct nov dec
""")
_LABELS = _listed("Eqn Figure Sect Tab Table")  # only with a capital
_OPENERS = _listed("""
    A After Also Although An And As At But For He Her His How However I If In It Its Meanwhile My
    Now On Our She So Some That The Their Then There These They This Those We What When While Why
    Yet You Because Before Both Despite Each Few Here Many Most Nobody Others Several Since Such
""")

# German writes an ordinal with a dot: "am 3. Mai".
_ORDINAL = regex.compile(
    r"(?<=\b(?:[Aa]m|[Ii]m|[Vv]om|[Zz]u[mr]|[Bb]is|bzw\.|und|[Dd]e[mnrs]|[Dd]ie|[Dd]as) \d{1,2})\."
    r"|(?<=\b\d{1,2})\. (?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember|Jahrhunderts?)\b"
)
_CAPITAL = regex.compile(r"\p{Lu}")
# The third is a currency sign that looks like a danda, and is often typed for one.
_DANDA = regex.compile("[।॥৷]")
_END = regex.compile(
    r"""(?P<stop>[\p{Sentence_Terminal}…৷]++)(?P<closers>["'”’»)\]」』）]*+)"""
    rf"(?:\[\d{{1,3}}\]|[,–-]?[{RAISED}])*+"  # the marks of footnotes
)
# Those of Chinese, Arabic, Amharic and so on, which have no second use.
_OTHER_STOP = regex.compile(r"[^.?!…．]")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{N}][\p{L}\p{N}\p{M}.'’]*")
_NEXT_WORD = regex.compile(r"""[ "'“‘«(\[]{0,6}([\p{L}\p{N}]{1,20}\.?)""")
_INITIALS = regex.compile(r"(?:\p{L}{1,2}\p{M}*\.)*\p{L}\p{M}*")
_LIST_NUMBER = regex.compile(r" ?\d{1,3}")
# These count only at the start of a line: "4.2.", "iv.", "B." or "Article 7."
_CLAUSE_NUMBER = regex.compile(
    rf"(?:[{TICKED}{UNTICKED}] )?"
    r"(?:(?i:annex|appendix|article|chapter|clause|item|part|rule|schedule|section|step|§) )?"
    r"(?:\d{1,3}|[A-Za-z]|[ivx]{2,6}|[IVX]{2,6})(?:\.(?:\d{1,3}|[a-z])){0,8}"
)
_WITHIN_A_ROW = regex.compile(rf"\p{{P}}{WITHIN_A_ROW}")
_BANGLA = regex.compile(r"\p{Bengali}")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
_LONGEST_ABBREVIATION = 24


def split_sentences(text: str) -> list[str]:
    """The sentences in order. A line break ends one, unless the line was only wrapped.

    A table's row is one sentence, whatever its cells hold.
    """
    return [sentence for paragraph in split_paragraphs(text) for sentence in paragraph]


def split_paragraphs(text: str) -> list[list[str]]:
    """The sentences that start on each line, once wrapped lines are joined."""
    cased, has_danda = bool(_CAPITAL.search(text)), bool(_DANDA.search(text))
    sentences: list[tuple[int, list[str]]] = []  # each with the number of its line
    has_words = False
    for number, line in enumerate(stoppable(unwrap(text).split("\n"))):
        said = " ".join(line.split())
        is_whole = _WITHIN_A_ROW.search(line) or is_row(said)
        for piece in filter(None, [said] if is_whole else _pieces(said, cased, has_danda)):
            # A stray quotation mark or a row of stars is no sentence: it joins its neighbour.
            is_said = bool(_LETTER_OR_DIGIT.search(piece))
            if not sentences or (is_said and has_words):
                sentences.append((number, []))
            sentences[-1][1].append(piece)
            has_words |= is_said
    lines = groupby(sentences, lambda sentence: sentence[0])
    return [[" ".join(pieces) for _, pieces in own] for _, own in lines]


def sentence_starts(text: str, sentences: list[str]) -> list[int]:
    """Where each of `split_sentences(text)` starts. They lack only white space and hyphens."""
    starts, at = [], 0
    for sentence in sentences:
        for number, word in enumerate(sentence.split()):
            while text[at] != word[0]:
                at += 1
            starts += [at] * (not number)
            if text.startswith(word, at):
                at += len(word)
                continue
            for letter in word:
                at = text.index(letter, at) + 1
    return starts


def _pieces(line: str, cased: bool, has_danda: bool) -> Iterator[str]:
    start = 0
    for end in stoppable(_END.finditer(line)):
        if end.end() < len(line) and _ends_sentence(line, start, end, cased, has_danda):
            yield line[start : end.end()].strip()
            start = end.end()
    yield line[start:].strip()


def _ends_sentence(line: str, start: int, end: regex.Match, cased: bool, has_danda: bool) -> bool:
    stop, after = end["stop"], line[end.end() : end.end() + 2]
    if after.lstrip()[0] in ",;:.)]":
        return False
    if _OTHER_STOP.search(stop):
        return not (end["closers"] and after[0] in "とっ")  # which follow a Japanese quotation
    if stop in "?!" and not end["closers"] and _BANGLA.match(after):
        return True  # Bangla sites often leave out the space
    if after[0] != " ":
        return False
    following = match[1] if (match := _NEXT_WORD.match(line, end.end())) else ""
    if stop[-1] in "?!":
        # As in: "Why?" he asked.
        continues = following[:1].islower() or (end["closers"] and _BANGLA.match(following))
        return not (continues and (cased or end["closers"]))
    last = _LAST_WORD.match(line, max(start, end.start() - _LONGEST_ABBREVIATION), end.start())
    word = last[0] if last else ""
    if stop != ".":
        return bool(word) and following in _OPENERS
    if end["closers"]:
        is_abbreviation = has_danda and _BANGLA.match(word)
        return not (is_abbreviation or (cased and following[:1].islower()))
    if _ORDINAL.match(line, end.start()) or _CLAUSE_NUMBER.fullmatch(line, 0, end.start()):
        return False
    if _LIST_NUMBER.fullmatch(line, start, end.start()) or (has_danda and _BANGLA.match(word)):
        return False
    return _is_full_stop(word, following)


def _is_full_stop(word: str, following: str) -> bool:
    """Whether the dot between two words ends a sentence, rather than an abbreviation."""
    folded = (word if word.isascii() else normalize(word)).lower()
    # "MS." and "REP." are acronyms, not titles.
    if not _PREFIXES.isdisjoint((folded, folded.rpartition(".")[2])) and not word.isupper():
        return False
    if (folded in _BEFORE_NUMBERS or word in _LABELS) and following[:1].isdigit():
        return False
    if folded in ("etc", "usw"):
        return following[:1].isupper()
    if folded in _ABBREVIATIONS or _INITIALS.fullmatch(folded):
        return following in _OPENERS
    return not (word[:1].isupper() and following[:1].islower() and following.islower())
