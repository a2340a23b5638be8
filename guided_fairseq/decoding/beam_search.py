"""One batched beam search for every engine."""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import ParamSpec, Protocol

import torch
from torch import Tensor

from guided_fairseq.decoding.blocking import block_repeats, word_continuations
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.nn.cache import close_gaps
from guided_fairseq.nn.network import BOS, EOS, PAD, UNK
from guided_fairseq.runtime.engine import Engine

# Looking for finished documents makes the host wait for a GPU. Nothing else in a step does.
_STEPS_BETWEEN_LOOKS = {"cpu": 1, "cuda": 8}
_BLOCK = 128


@dataclass(frozen=True)
class Hypothesis:
    tokens: Tensor  # ends in EOS
    token_scores: Tensor
    score: float  # their sum, over the length penalty


class LogitsProcessor(Protocol):
    """Changes each step's log-probabilities in place, in a way of each document's own."""

    def __getitem__(self, documents: Tensor) -> "LogitsProcessor": ...

    def apply(self, log_probs: Tensor, history: Tensor) -> None:
        """`history` is `[documents, beams, length]`, and starts with EOS."""


def force(log_probs: Tensor, token: int, keep_score: bool = False) -> None:
    """Leaves only `token`, as a certainty or at the score that it has."""
    score = log_probs[..., token].clone() if keep_score else 0.0
    log_probs.fill_(-math.inf)
    log_probs[..., token] = score


@dataclass
class _Beams:
    """A fixed number of hypotheses a document. Totals are running sums of log-probabilities."""

    tokens: Tensor  # [documents, hypotheses, steps + 1], starting with EOS
    totals: Tensor  # the same
    scores: Tensor  # [documents, hypotheses]; -inf marks an empty place

    def take(self, which: Tensor) -> "_Beams":
        rows = torch.arange(len(which), device=which.device)[:, None]
        return self[rows, which]

    def __getitem__(self, index: Tensor | tuple) -> "_Beams":
        return _Beams(self.tokens[index], self.totals[index], self.scores[index])

    def best_with(self, others: "_Beams") -> "_Beams":
        pairs = zip(vars(self).values(), vars(others).values(), strict=True)
        both = _Beams(*(torch.cat(pair, 1) for pair in pairs))
        return both.take(_best_first(both.scores)[:, : self.scores.size(1)])

    def hypotheses(self, row: int) -> list[Hypothesis]:
        found = []
        for place, score in enumerate(self.scores[row].tolist()):
            if score > -math.inf:
                tokens, totals = self.tokens[row, place], self.totals[row, place]
                end = tokens.tolist().index(EOS, 1) + 1
                found.append(Hypothesis(tokens[1:end].clone(), totals[:end].diff(), score))
        return found


@dataclass(frozen=True)
class Progress:
    """A search between two steps. It holds only until the next."""

    growing: _Beams
    finished: _Beams
    length: int

    def settled(self, row: int) -> list[int]:
        """The tokens that the result will start with, whichever hypothesis wins."""
        rivals = torch.cat([self.growing.tokens[row], self.finished.tokens[row, :1]])
        scores = torch.cat([self.growing.scores[row], self.finished.scores[row, :1]])
        rivals = rivals[scores.isfinite(), 1 : self.length + 1]
        return rivals[:1, (rivals == rivals[:1]).all(0).cumprod(0).bool()].flatten().tolist()


Steps = Generator[Progress, None, list[list[Hypothesis]]]
Arguments = ParamSpec("Arguments")


@torch.inference_mode()
def search_steps(
    engine: Engine,
    source: Tensor,
    guidance: Tensor | None,
    strength: Tensor,
    settings: SearchSettings,
    *,
    force_bos: bool,
    score_forced_end: bool = False,
    symbols: Sequence[str] = (),
    processors: Sequence[LogitsProcessor] = (),
) -> Steps:
    """Yields after each step, and returns each document's hypotheses, best first.

    `symbols` are needed to block whole words.

    fairseq and transformers differ on one point. When `max_len` forces the end, fairseq charges
    the model's price for it (`score_forced_end`), and transformers charges nothing.
    """
    beams, device = settings.beam, source.device
    max_len = max(min(settings.max_len, engine.max_positions - 1), force_bos)
    early_stopping = settings.early_stopping or beams == 1
    continues_word = word_continuations(symbols, device) if settings.block_whole_words else None
    state = engine.encode(source, guidance, strength, beams, max_len + 1)
    documents = list(range(len(source)))
    results: list[list[Hypothesis]] = [[] for _ in documents]
    shape = (len(source), beams, max_len + 2)
    finished = _Beams(
        torch.full(shape, EOS, device=device),
        torch.zeros(shape, device=device),
        torch.full(shape[:2], -math.inf, device=device),
    )
    growing = _Beams(finished.tokens, finished.totals, finished.scores.clone())
    growing.scores[:, 0] = 0  # the beams start equal, so only one may branch
    is_open = torch.ones(len(source), dtype=torch.bool, device=device)
    met_nan = torch.tensor(False, device=device)
    steps_between_looks = _STEPS_BETWEEN_LOOKS.get(device.type, _STEPS_BETWEEN_LOOKS["cuda"])

    for step in range(max_len + 1):
        logits = engine.step(growing.tokens[..., step], state)
        log_probs = logits.log_softmax(-1, dtype=torch.float32)
        met_nan |= log_probs[..., EOS].isnan().any()
        if step == max_len:
            force(log_probs, EOS, keep_score=score_forced_end)
        elif step == 0 and force_bos:
            force(log_probs, BOS)
        else:
            _apply_rules(log_probs, growing.tokens[..., 1 : step + 1], settings, continues_word)
            for processor in processors:
                processor.apply(log_probs, growing.tokens[..., : step + 1])

        # Twice the beam, because as many as half may end here.
        totals, parents, words = _best_continuations(log_probs, growing.scores, 2 * beams)
        longer = growing.take(parents)
        longer.tokens[..., step + 1], longer.totals[..., step + 1] = words, totals
        ends = (words == EOS) & totals.isfinite()
        counted = ends & is_open[:, None]
        if early_stopping:
            counted &= counted.cumsum(1) <= finished.scores.isinf().sum(1, keepdim=True)
        penalty = settings.penalty(step + 1)
        longer.scores = (totals / penalty).where(counted, -math.inf)
        finished = finished.best_with(longer[:, :beams])

        longer.scores = totals
        going_on = _best_first((~ends).byte())[:, :beams]
        growing = longer.take(going_on)
        engine.reorder(state, parents=parents.gather(1, going_on))
        worst = finished.scores[:, -1]
        may_improve = (growing.scores[:, 0] / penalty > worst) & (not early_stopping)
        is_open &= (worst.isinf() | may_improve) & (step < max_len)
        yield Progress(growing, finished, step + 1)

        if (step < max_len and (step + 1) % steps_between_looks) or (is_open.all() and not met_nan):
            continue
        if met_nan:
            raise InputError.naming(
                "The model computed NaN. Try {precision:fp32}, or another checkpoint."
            )
        for row in (~is_open).nonzero()[:, 0].tolist():
            results[documents[row]] = finished.hypotheses(row)
        kept = close_gaps(is_open)
        if not len(kept):
            break
        documents = [documents[row] for row in kept.tolist()]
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
    log_probs: Tensor, history: Tensor, settings: SearchSettings, continues_word: Tensor | None
) -> None:
    log_probs[..., PAD] = -math.inf
    log_probs[..., UNK] -= settings.unkpen
    if history.size(-1) < settings.min_len:
        log_probs[..., EOS] = -math.inf
    block_repeats(log_probs, history, settings.no_repeat_ngram_size, continues_word)


def _best_continuations(log_probs: Tensor, totals: Tensor, count: int) -> tuple[Tensor, ...]:
    """The totals, the beams and the words of each document's `count` best, best first."""
    vocabulary = log_probs.size(-1)
    words = torch.arange(vocabulary, device=log_probs.device).expand_as(log_probs)
    if vocabulary >= 2 * count * _BLOCK:
        # The best words lie in the blocks with the best maxima, or in the odd ones at the end.
        # Finding those is many times quicker than `topk` over a whole vocabulary.
        blocks = log_probs.unfold(-1, _BLOCK, _BLOCK).amax(-1).topk(count).indices
        chosen = (blocks[..., None] * _BLOCK + words[0, 0, :_BLOCK]).flatten(2)
        words = torch.cat([chosen, words[..., vocabulary - vocabulary % _BLOCK :]], -1)
        log_probs = log_probs.gather(-1, words)
    best_totals, best = (log_probs + totals[..., None]).flatten(1).topk(count)
    return best_totals, best // words.size(-1), words.flatten(1).gather(1, best)


def _best_first(scores: Tensor) -> Tensor:
    return scores.argsort(dim=1, descending=True, stable=True)
