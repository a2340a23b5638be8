"""One batched beam search for every network."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from guided_fairseq.decoding.blocking import block_repeats
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.nn.network import BOS, EOS, PAD, UNK, Network


@dataclass(frozen=True)
class Hypothesis:
    tokens: Tensor  # ends in EOS
    token_scores: Tensor
    score: float  # their sum, over the length penalty


def force(log_probs: Tensor, token: int, keep_score: bool = False) -> None:
    """Leaves only `token`, as a certainty or at the score that it has."""
    score = log_probs[..., token].clone() if keep_score else 0.0
    log_probs.fill_(-math.inf)
    log_probs[..., token] = score


@torch.inference_mode()
def beam_search(
    network: Network,
    source: Tensor,
    guidance: Tensor | None,
    strength: Tensor,
    settings: SearchSettings,
    *,
    force_bos: bool,
    score_forced_end: bool = False,
) -> list[list[Hypothesis]]:
    """Each document's hypotheses, best first.

    fairseq and transformers differ on one point. When `max_len` forces the end, fairseq charges
    the model's price for it (`score_forced_end`), and transformers charges nothing.
    """
    beams, device = settings.beam, source.device
    max_len = max(min(settings.max_len, network.config.max_positions - 1), force_bos)
    early_stopping = settings.early_stopping or beams == 1
    state = network.start(source, guidance, strength, beams, max_len + 1)
    documents = list(range(len(source)))
    finished: list[list[Hypothesis]] = [[] for _ in documents]
    # Both are [documents, beams, steps + 1]; totals are running sums of log-probabilities.
    tokens = torch.full((len(source), beams, 1), EOS, device=device)
    totals = torch.zeros(len(source), beams, 1, device=device)
    totals[:, 1:] = -math.inf  # the beams start equal, so only one may branch

    for step in range(max_len + 1):
        log_probs = network.step(tokens[..., -1], state).log_softmax(-1, dtype=torch.float32)
        if step == max_len:
            force(log_probs, EOS, keep_score=score_forced_end)
        elif step == 0 and force_bos:
            force(log_probs, BOS)
        else:
            _apply_rules(log_probs, tokens[..., 1:], settings)

        # Twice the beam, because as many as half may end here.
        log_probs += totals[..., -1:]
        best_totals, best = log_probs.flatten(1).topk(2 * beams)
        if best_totals.isnan().any():
            raise InputError("The model computed NaN. Try --precision fp32, or another checkpoint.")
        parents, words = best // log_probs.size(-1), best % log_probs.size(-1)
        tokens = _extend(tokens, parents, words)
        totals = _extend(totals, parents, best_totals)

        ends = (words == EOS) & best_totals.isfinite()
        penalty = settings.penalty(step + 1)
        for row, rank in ends[:, :beams].nonzero().tolist():
            found = finished[documents[row]]
            if len(found) < beams or not early_stopping:
                score = float(best_totals[row, rank]) / penalty
                found.append(
                    Hypothesis(tokens[row, rank, 1:].clone(), totals[row, rank].diff(), score)
                )
                found.sort(key=lambda hypothesis: -hypothesis.score)
                del found[beams:]

        going_on = ends.byte().argsort(dim=1, stable=True)[:, :beams]
        tokens = tokens.take_along_dim(going_on[..., None], dim=1)
        totals = totals.take_along_dim(going_on[..., None], dim=1)
        state.follow(parents.gather(1, going_on))

        leaders = (totals[:, 0, -1] / penalty).tolist()
        rows = _close_gaps(
            [
                len(found) < beams or (not early_stopping and leader > found[-1].score)
                for found, leader in zip(
                    (finished[each] for each in documents), leaders, strict=True
                )
            ]
        )
        if not rows:
            break
        if len(rows) < len(documents):
            documents = [documents[row] for row in rows]
            kept = torch.tensor(rows, device=device)
            tokens, totals = tokens[kept], totals[kept]
            state.select(kept)

    if not all(finished):
        raise InputError("No summary fits both --min-len and --no-repeat-ngram-size. Lower one.")
    return finished


def _apply_rules(log_probs: Tensor, history: Tensor, settings: SearchSettings) -> None:
    log_probs[..., PAD] = -math.inf
    log_probs[..., UNK] -= settings.unkpen
    if history.size(-1) < settings.min_len:
        log_probs[..., EOS] = -math.inf
    block_repeats(log_probs, history, settings.no_repeat_ngram_size)


def _extend(history: Tensor, parents: Tensor, newest: Tensor) -> Tensor:
    return torch.cat([history.take_along_dim(parents[..., None], dim=1), newest[..., None]], dim=2)


def _close_gaps(is_open: list[bool]) -> list[int]:
    """The open rows, with the last ones filling the gaps, so that the fewest move."""
    count = sum(is_open)
    fillers = (row for row in range(count, len(is_open)) if is_open[row])
    return [row if is_open[row] else next(fillers) for row in range(count)]
