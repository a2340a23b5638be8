"""Leaves out the numbers that count a manuscript's or a pleading's lines in its margin."""

import statistics
from itertools import pairwise

import regex

from guided_fairseq.files.documents.pdf.page import Box, Run, Word, box_of

_NUMBER = regex.compile(r"[0-9]{1,5}")
_STEPS = (1, 2, 3, 4, 5, 10)
_FEWEST = 3
_FULL_PAGE = 15  # numbers, which need not stand beside sentences that run on
_PROSE = 4  # words to a line
_MOST_STRIPS = 40


class LineNumbers:
    """One document's. A page with few of them is known by the page before."""

    def __init__(self) -> None:
        self._expected: set[int] = set()

    def left_out(self, runs: list[Run]) -> list[Run]:
        expected, self._expected = self._expected, set()
        for numbers in _strips(runs):
            values = [int(word.text) for word in numbers]
            steps = {b - a for a, b in pairwise(values)}
            if len(steps) > 1 or not steps <= set(_STEPS):
                continue
            counted = set(numbers)
            rest = [kept for run in runs if (kept := [w for w in run if w not in counted])]
            if _count_lines(numbers, rest, values[0] in expected):
                runs, step = rest, steps.pop() if steps else 1
                self._expected |= {step, values[-1] + step}
        return runs


def _strips(runs: list[Run]) -> list[list[Word]]:
    """Numbers at the ends of lines that stand over one another, from the top."""
    strips: list[list[Word]] = []
    for run in runs:
        for word, inner in {(run[0], run[:2][-1]), (run[-1], run[-2:][0])}:
            is_apart = word is inner or word.box.gap_to(inner.box) > 0.4 * word.box.height
            if is_apart and _NUMBER.fullmatch(word.text):
                strip = next((s for s in strips if s[-1].box.gap_to(word.box) < 0), None)
                if strip:
                    strip.append(word)
                elif len(strips) < _MOST_STRIPS:
                    strips.append([word])
    return [_counting(sorted(strip, key=lambda word: -word.box.y)) for strip in strips]


def _counting(numbers: list[Word]) -> list[Word]:
    """Without the page's own number, which can stand in the same margin."""
    if len(numbers) <= _FEWEST:
        return numbers
    steps = [int(b.text) - int(a.text) for a, b in pairwise(numbers)]
    usual = statistics.mode(steps)
    return numbers[steps[0] != usual : len(numbers) - (steps[-1] != usual)]


def _count_lines(numbers: list[Word], rest: list[Run], goes_on: bool) -> bool:
    """Unlike the numbers of a list's items or of a table's rows, they cut into sentences."""
    strip, height = box_of(numbers), numbers[0].box.height
    beside = [run for run in rest if strip.bottom - height < run[0].box.y < strip.top + height]
    if not beside or any(word.box.gap_to(strip) < 0 for run in beside for word in run):
        return False
    if goes_on:
        return True
    prose = [run for run in beside if _is_prose(run)]
    if len(numbers) < 2 or 2 * len(prose) < len(beside) or _has_a_heading(strip, height, rest):
        return False
    is_every_line = int(numbers[1].text) - int(numbers[0].text) == 1
    cut = sum(
        _runs_on(line, following)
        for line, following in pairwise(beside)
        if not is_every_line or any(following[0].box.is_level_with(n.box) for n in numbers)
    )
    if len(numbers) >= (_FEWEST if is_every_line else 2) and 5 * cut >= len(numbers):
        return True
    drops = [a.box.y - b.box.y for a, b in pairwise(numbers)]
    is_even = max(drops) < 1.1 * min(drops)
    return len(numbers) >= _FULL_PAGE and is_even and (cut > 0 or len(beside) != len(numbers))


def _is_prose(run: Run) -> bool:
    gaps = [a.box.gap_to(b.box) / (a.box.height or 1) for a, b in pairwise(run[1:])]
    is_long = len(run) >= _PROSE or box_of(run).width > 12 * run[0].size
    return is_long and max(gaps, default=0) < 1.2


def _has_a_heading(strip: Box, height: float, runs: list[Run]) -> bool:
    """Such as "No." over a table's first column."""
    return any(
        word.box.gap_to(strip) < 0 < word.box.y - strip.top < 1.5 * height and len(run) > 1
        for run in runs
        for word in run[:1]
    )


def _runs_on(line: Run, following: Run) -> bool:
    first = following[0].text[0]
    is_open = line[-1].text[-1].isalnum() or line[-1].text[-1] in ",-"
    is_full = box_of(line).width > 0.75 * box_of(following).width
    return is_open and is_full and _is_prose(line) and first.isalpha() and not first.isupper()
