"""Orders a line of Arabic or Hebrew by the places of its letters.

PDFium turns such text around letter by letter, which swaps the letters of a ligature, and it
leaves some words as they were drawn, from the left.
"""

from itertools import groupby

import regex

from guided_fairseq.files.documents.pdf.page import Run, Word, box_of

RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{bc=L}")
_MARK = regex.compile(r"\p{M}")
# Unicode has these ligatures as single characters, which PDFium spells out in the right order.
_IN_ORDER = regex.compile("ل[اأإآ]|ا?لله")
# In a line's directions: L for a letter from the left, R from the right, 0 a digit, . a sign.
_FROM_THE_LEFT = regex.compile(r"L(?:[L0. ]*[L0])?|0+(?:\.0+)*")
_FROM_THE_RIGHT = regex.compile(r"R(?:[R0. ]*R)?")
_NUMBER = regex.compile(r"0+(?:\.0+)*")
_SPACE = 0.12  # of a line's height


def in_reading_order(words: list[list[Word]]) -> Run:
    """Each of `words` comes as its letters, with a box for each."""
    shown = _with_spaces(words)
    directions = "".join(_direction(glyph.text) for glyph in shown)
    order = list(range(len(shown)))

    def turn(start: int, end: int) -> None:
        order[start:end] = reversed(order[start:end])

    if directions.count("R") >= directions.count("L"):
        for found in _FROM_THE_LEFT.finditer(directions):
            turn(*found.span())
        turn(0, len(order))
    else:
        for found in _FROM_THE_RIGHT.finditer(directions):
            for number in _NUMBER.finditer(directions, *found.span()):
                turn(*number.span())
            turn(*found.span())
    parts = groupby((shown[at] for at in order), lambda glyph: glyph.text == " ")
    return [_joined(list(glyphs)) for is_space, glyphs in parts if not is_space]


def _with_spaces(words: list[list[Word]]) -> list[Word]:
    """The glyphs from left to right. PDFium also breaks words at their marks, so gaps decide."""
    letters = [(number, letter) for number, word in enumerate(words) for letter in word]
    marks = [letter for _, letter in letters if _MARK.match(letter.text)]
    bases = (each for each in letters if not _MARK.match(each[1].text))
    placed = [
        (number, _glyph([letter for _, letter in same]))
        for (number, _), same in groupby(bases, lambda each: (each[0], each[1].box))
    ]
    placed.sort(key=lambda each: each[1].box.x)
    glyphs = [glyph for _, glyph in placed]
    for mark in marks if glyphs else ():
        at = min(range(len(glyphs)), key=lambda at: abs(glyphs[at].box.x - mark.box.x))
        glyphs[at] = glyphs[at]._replace(text=glyphs[at].text + mark.text)
    shown = glyphs[:1]
    for at in range(1, len(glyphs)):
        before, box = glyphs[at - 1].box, glyphs[at].box
        is_another = placed[at - 1][0] != placed[at][0]
        if box.left - before.right > (_SPACE / 2 if is_another else 2 * _SPACE) * box.height:
            shown.append(glyphs[at]._replace(text=" "))
        shown.append(glyphs[at])
    return shown


def _glyph(letters: list[Word]) -> Word:
    """Letters that share one box are a ligature."""
    text = "".join(letter.text for letter in letters)
    is_swapped = RIGHT_TO_LEFT.match(text) and not _IN_ORDER.fullmatch(text)
    return letters[0]._replace(text=text[::-1] if is_swapped else text)


def _direction(glyph: str) -> str:
    if glyph.isdecimal():
        return "0"
    if RIGHT_TO_LEFT.match(glyph):
        return "R"
    return "L" if _LEFT_TO_RIGHT.match(glyph) else " " if glyph == " " else "."


def _joined(glyphs: list[Word]) -> Word:
    text = "".join(glyph.text for glyph in glyphs)
    return glyphs[0]._replace(text=text, box=box_of(glyphs), is_spaced=True)
