"""The oracle's greedy selection: Algorithm 1 of GSum's Appendix A."""

from collections.abc import Sequence
from itertools import pairwise


def greedy_selection(
    candidates: Sequence[Sequence[str]], reference: Sequence[str], count: int, *, fill: bool = False
) -> list[int]:
    """The places of at most `count` candidates, in order, that best cover the reference together.

    Texts are lists of words. The score is ROUGE-1 F plus ROUGE-2 F over sets of n-grams, and the
    earliest candidate wins a tie. Selection ends when the score stops rising, as in the authors'
    code; with `fill` it goes on to `count`, as in their paper.
    """
    wanted_words, wanted_pairs = set(reference), set(pairwise(reference))
    # What each candidate would still add, so that a round only counts and never rebuilds a union.
    additions = {}
    for place, text in enumerate(candidates):
        words, pairs = set(text), set(pairwise(text))
        additions[place] = (words, pairs, words & wanted_words, pairs & wanted_pairs)
    # F is 2 * hits / size, where size counts the n-grams of both sides.
    size1, size2, hits1, hits2 = len(wanted_words), len(wanted_pairs), 0, 0
    chosen: list[int] = []
    score = 0.0
    while len(chosen) < count:
        best, best_score = None, 0.0 if fill else score
        for place, (words, pairs, word_hits, pair_hits) in additions.items():
            total1, total2 = size1 + len(words) or 1, size2 + len(pairs) or 1
            # One division of whole numbers, so that equal scores are equal floats.
            trial = ((hits1 + len(word_hits)) * total2 + (hits2 + len(pair_hits)) * total1) / (
                total1 * total2
            )
            if trial > best_score:
                best, best_score = place, trial
        if best is None:
            break
        chosen.append(best)
        if len(chosen) == count:
            break
        score = best_score
        new_words, new_pairs, new_word_hits, new_pair_hits = additions.pop(best)
        size1, size2 = size1 + len(new_words), size2 + len(new_pairs)
        hits1, hits2 = hits1 + len(new_word_hits), hits2 + len(new_pair_hits)
        for words, pairs, word_hits, pair_hits in additions.values():
            words -= words & new_words
            word_hits -= new_word_hits
            if shared := pairs & new_pairs:
                pairs -= shared
                pair_hits -= shared
    return sorted(chosen)
