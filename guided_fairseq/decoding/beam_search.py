"""One batched beam search for every engine."""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import ParamSpec, Protocol

import numpy as np

from guided_fairseq.decoding.arrays import best_first, indices, library, take, top_k
from guided_fairseq.decoding.blocking import block_repeats, word_continuations
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.nn.gaps import close_gaps
from guided_fairseq.runtime.engine import Array, Engine
from guided_fairseq.text.vocabularies import BOS, EOS, PAD, UNK

# Looking for finished documents makes the host wait for a GPU. Nothing else in a step does.
_STEPS_BETWEEN_LOOKS = {"cpu": 1, "gpu": 8}
_BLOCK = 128


@dataclass(frozen=True)
class Hypothesis:
    tokens: Array  # ends in EOS
    token_scores: Array
    score: float  # their sum, over the length penalty


class LogitsProcessor(Protocol):
    """Changes each step's log-probabilities in place, in a way of each document's own."""

    def __getitem__(self, documents: Array) -> "LogitsProcessor": ...

    def apply(self, log_probs: Array, history: Array) -> None:
        """`history` is `[documents, beams, length]`, and starts with EOS."""


def force(log_probs: Array, token: int, keep_score: bool = False) -> None:
    """Leaves only `token`, as a certainty or at the score that it has."""
    log_probs[..., :token] = log_probs[..., token + 1 :] = -math.inf
    if not keep_score:
        log_probs[..., token] = 0.0


@dataclass
class _Beams:
    """A fixed number of hypotheses a document. Totals are running sums of log-probabilities."""

    tokens: Array  # [documents, hypotheses, steps + 1], starting with EOS
    totals: Array  # the same
    scores: Array  # [documents, hypotheses]; -inf marks an empty place

    def take(self, which: Array) -> "_Beams":
        return self[indices(len(which), which)[:, None], which]

    def __getitem__(self, index: Array | tuple) -> "_Beams":
        return _Beams(self.tokens[index], self.totals[index], self.scores[index])

    def best_with(self, others: "_Beams") -> "_Beams":
        pairs = zip(vars(self).values(), vars(others).values(), strict=True)
        both = _Beams(*(library(self.scores).concatenate(pair, 1) for pair in pairs))
        return both.take(best_first(both.scores)[:, : self.scores.shape[1]])

    def hypotheses(self, row: int) -> list[Hypothesis]:
        xp, found = library(self.scores), []
        for place, score in enumerate(self.scores[row].tolist()):
            if score > -math.inf:
                tokens, totals = self.tokens[row, place], self.totals[row, place]
                end = tokens.tolist().index(EOS, 1) + 1
                own = xp.asarray(tokens[1:end], copy=True)
                found.append(Hypothesis(own, xp.diff(totals[:end]), score))
        return found


@dataclass(frozen=True)
class Progress:
    """A search between two steps. It holds only until the next."""

    growing: _Beams
    finished: _Beams
    length: int

    def settled(self, row: int) -> list[int]:
        """The tokens that the result will start with, whichever hypothesis wins."""
        xp = library(self.growing.scores)
        rivals = xp.concatenate([self.growing.tokens[row], self.finished.tokens[row, :1]])
        scores = xp.concatenate([self.growing.scores[row], self.finished.scores[row, :1]])
        rivals = rivals[xp.isfinite(scores), 1 : self.length + 1]
        return rivals[:1, (rivals == rivals[:1]).all(0).cumprod(0) > 0].flatten().tolist()


Steps = Generator[Progress, None, list[list[Hypothesis]]]
Arguments = ParamSpec("Arguments")


def search_steps(
    engine: Engine,
    source: Array,
    guidance: Array | None,
    strength: Array,
    settings: SearchSettings,
    *,
    force_bos: bool,
    bos: int = BOS,
    score_forced_end: bool = False,
    symbols: Sequence[str] = (),
    processors: Sequence[LogitsProcessor] = (),
) -> Steps:
    """Yields after each step, and returns each document's hypotheses, best first.

    `bos` is the token that `force_bos` writes first: for mBART-50, a language's code.
    `symbols` are needed to block whole words.

    fairseq and transformers differ on one point. When `max_len` forces the end, fairseq charges
    the model's price for it (`score_forced_end`), and transformers charges nothing.
    """
    xp, beams, device = library(source), settings.beam, source.device
    max_len = max(min(settings.max_len, engine.max_positions - 1), force_bos)
    last_step = max_len if settings.forced_end else max_len - 1
    early_stopping = settings.early_stopping or beams == 1
    continues_word = (
        engine.array(word_continuations(symbols)) if settings.block_whole_words else None
    )
    state = engine.encode(source, guidance, strength, beams, max_len + 1)
    documents = list(range(len(source)))
    results: list[list[Hypothesis]] = [[] for _ in documents]
    shape = (len(source), beams, max_len + 2)
    finished = _Beams(
        xp.full(shape, EOS, dtype=xp.int64, device=device),
        xp.zeros(shape, dtype=xp.float32, device=device),
        xp.full(shape[:2], -math.inf, dtype=xp.float32, device=device),
    )
    growing = _Beams(finished.tokens, finished.totals, xp.asarray(finished.scores, copy=True))
    growing.scores[:, 0] = 0  # the beams start equal, so only one may branch
    is_open = xp.ones(len(source), dtype=xp.bool, device=device)
    met_nan = xp.asarray(False, device=device)
    steps_between_looks = _STEPS_BETWEEN_LOOKS["cpu" if str(device) == "cpu" else "gpu"]

    for step in range(last_step + 1):
        log_probs = engine.step(growing.tokens[..., step], state)
        met_nan |= xp.isnan(log_probs[..., EOS]).any()
        if step == max_len:
            force(log_probs, EOS, keep_score=score_forced_end)
        elif step == 0 and force_bos:
            force(log_probs, bos)
        else:
            _apply_rules(log_probs, growing.tokens[..., 1 : step + 1], settings, continues_word)
            for processor in processors:
                processor.apply(log_probs, growing.tokens[..., : step + 1])

        # Twice the beam, because as many as half may end here.
        totals, parents, words = _best_continuations(log_probs, growing.scores, 2 * beams)
        longer = growing.take(parents)
        longer.tokens[..., step + 1], longer.totals[..., step + 1] = words, totals
        ends = words == EOS
        if step == last_step < max_len:  # the rest end too, in an EOS that costs nothing
            ends[:], longer.totals[..., -1] = True, totals
        ends &= xp.isfinite(totals)
        counted = ends & is_open[:, None]
        if early_stopping:
            counted &= counted.cumsum(1) <= xp.isinf(finished.scores).sum(1)[:, None]
        penalty = settings.penalty(step + 1)
        longer.scores = xp.where(counted, totals / penalty, -math.inf)
        finished = finished.best_with(longer[:, :beams])

        longer.scores = totals
        going_on = best_first(1 * ~ends)[:, :beams]
        growing = longer.take(going_on)
        engine.reorder(state, parents=take(parents, going_on))
        worst = finished.scores[:, -1]
        may_improve = (growing.scores[:, 0] / penalty > worst) & (not early_stopping)
        is_open &= (xp.isinf(worst) | may_improve) & (step < last_step)
        yield Progress(growing, finished, step + 1)

        is_between_looks = step < last_step and (step + 1) % steps_between_looks
        if is_between_looks or (is_open.all() and not met_nan):
            continue
        if met_nan:
            raise InputError.naming(
                "The model computed NaN. Try {precision:fp32}, or another checkpoint."
            )
        for row in xp.where(~is_open)[0].tolist():
            results[documents[row]] = finished.hypotheses(row)
        if not (rows := close_gaps(is_open.tolist())):
            break
        documents, kept = [documents[row] for row in rows], engine.array(np.array(rows))
        growing, finished, is_open = growing[kept], finished[kept], is_open[kept]
        processors = [processor[kept] for processor in processors]
        engine.reorder(state, documents=kept)

    if not all(results):
        raise InputError.naming(
            "No summary fits both {min_len} and {no_repeat_ngram_size}. Lower one."
        )
    return results


def _to_the_end(start: Callable[Arguments, Steps]) -> Callable[Arguments, list[list[Hypothesis]]]:
    def search(*args: Arguments.args, **kwargs: Arguments.kwargs) -> list[list[Hypothesis]]:
        steps = start(*args, **kwargs)
        try:
            while True:
                next(steps)
        except StopIteration as end:
            return end.value

    return search


beam_search = _to_the_end(search_steps)


def _apply_rules(
    log_probs: Array, history: Array, settings: SearchSettings, continues_word: Array | None
) -> None:
    log_probs[..., PAD] = -math.inf
    log_probs[..., UNK] -= settings.unkpen
    if history.shape[-1] < settings.min_len:
        log_probs[..., EOS] = -math.inf
    block_repeats(log_probs, history, settings.no_repeat_ngram_size, continues_word)


def _best_continuations(log_probs: Array, totals: Array, count: int) -> tuple[Array, ...]:
    """The totals, the beams and the words of each document's `count` best, best first."""
    xp, (documents, beams, vocabulary) = library(log_probs), log_probs.shape
    words = xp.broadcast_to(indices(vocabulary, log_probs), log_probs.shape)
    if vocabulary >= 2 * count * _BLOCK:
        # The best words lie in the blocks with the best maxima, or in the odd ones at the end.
        # Finding those is many times quicker than `top_k` over a whole vocabulary.
        even = vocabulary - vocabulary % _BLOCK
        maxima = xp.amax(log_probs[..., :even].reshape(documents, beams, -1, _BLOCK), -1)
        chosen = top_k(maxima, count)[1][..., None] * _BLOCK + words[0, 0, :_BLOCK]
        words = xp.concatenate([chosen.reshape(documents, beams, -1), words[..., even:]], -1)
        log_probs = take(log_probs, words)
    best_totals, best = top_k((log_probs + totals[..., None]).reshape(documents, -1), count)
    return best_totals, best // words.shape[-1], take(words.reshape(documents, -1), best)
