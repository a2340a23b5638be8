"""Token 4 is any word, 9 is a full stop, and the others are parts of keywords."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.decoding.keyword_bonus import KeywordBonus, sentence_stops
from guided_fairseq.nn.network import BOS, EOS

NORTH, SOUTH, KOREA, TIMES, STOP = 5, 6, 7, 8, 9
OPENING = [EOS, BOS, 4, 4]


def bonuses(keywords, written):
    """For each token after `written`. The second document of the batch has no keywords."""
    found = []
    for array in (np.asarray, torch.as_tensor):
        sizes, stops = np.ones(2, np.float32), sentence_stops("abcdefghi.")
        log_probs = array(np.zeros((2, 1, 10), np.float32))
        history = array(np.tile([*OPENING, *written], (2, 1, 1)))
        KeywordBonus.of([keywords, []], sizes, stops, array).apply(log_probs, history)
        found.append(torch.as_tensor(log_probs))
    assert found[0].equal(found[1]) and not found[0][1].any()
    return found[0][0, 0]


def earned(keywords, written):
    return sum(bonuses(keywords, written[:at])[token] for at, token in enumerate(written))


@pytest.mark.parametrize(
    ("keywords", "written", "favoured"),
    [
        ([[NORTH, KOREA], [SOUTH, KOREA]], [], [NORTH, SOUTH]),
        ([[NORTH, KOREA], [SOUTH, KOREA]], [NORTH], [KOREA]),
        ([[NORTH, KOREA], [SOUTH, KOREA]], [NORTH, KOREA], [SOUTH]),
        ([[NORTH, KOREA], [SOUTH, KOREA]], [NORTH, KOREA, SOUTH], [KOREA]),
        ([[NORTH, KOREA], [SOUTH, KOREA]], [SOUTH, KOREA, NORTH, KOREA], []),
        ([[NORTH, KOREA], [NORTH, TIMES]], [NORTH, KOREA], [NORTH]),
        ([[NORTH, KOREA]], [NORTH, 4, KOREA], [NORTH]),
        ([[KOREA, KOREA]], [KOREA], [KOREA]),
        ([[NORTH]], [STOP], []),
    ],
)
def test_each_keyword_is_favoured_until_it_is_written(keywords, written, favoured):
    assert (bonuses(keywords, written) > 0).nonzero()[:, 0].tolist() == favoured


def test_a_keyword_within_a_longer_one_keeps_its_bonus():
    assert earned([[NORTH, KOREA], [NORTH, KOREA, TIMES]], [NORTH, KOREA, 4]) == 2


def test_a_start_that_had_no_bonus_gives_none_back():
    assert earned([[NORTH, KOREA]], [STOP, NORTH, 4]) == 0


@given(st.lists(st.sampled_from([4, NORTH, SOUTH, KOREA]), max_size=10))
def test_only_whole_keywords_earn_and_only_once(written):
    keywords = [[NORTH, KOREA], [SOUTH, KOREA]]
    pairs = [written[at : at + 2] for at in range(len(written))]
    assert earned(keywords, [*written, 4]) == 2 * sum(each in pairs for each in keywords)
