"""From a document and its steering to what the network is asked."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace

from guided_fairseq.checkpoints.checkpoint import Card
from guided_fairseq.decoding.batching import Request
from guided_fairseq.errors import InputError
from guided_fairseq.summarizing.candidates import COUNT, variations
from guided_fairseq.summarizing.steering import Steering, spelled_as_in
from guided_fairseq.summarizing.window import check_length, fit_window

logger = logging.getLogger(__name__)


@dataclass
class Reader:
    """Serves one call, and counts the documents that the model could not read whole."""

    model_name: str
    card: Card
    strength: float
    long: bool
    candidates: bool
    _counts: Counter[str] = field(default_factory=Counter)

    def requests(self, document: str, steering: str | Steering) -> list[Request]:
        """One search or `COUNT` draws; nothing for a document with no text."""
        steering = self._checked(steering)
        tokenizer, frames, trained_on = self.card.tokenizer, self.card.frames, self.card.trained_on
        assert tokenizer is not None
        if self.long:
            check_length(document)
        document = whole = steering.without_avoided(document)
        if self.long:
            document = fit_window(
                document,
                steering.guidance(document, trained_on),
                frames.source.room,
                lambda text: len(tokenizer.encode_source(text)),
            )
        ids = tokenizer.encode_source(document) if document.strip() else []
        self._counts.update(documents=1, empty=not ids, source=len(ids) > frames.source.room)
        if not ids:
            return []
        reads_sentences = self.card.takes_guidance and "sentences" in (trained_on or ["sentences"])
        steerings = (
            variations(document, steering, reads_sentences) if self.candidates else [steering]
        )
        requests, is_cut = [], False
        for each in steerings:
            text = each.guidance(whole, trained_on)
            guidance = tokenizer.encode_guidance(text)
            is_cut |= len(guidance) > frames.guidance.room
            keywords = spelled_as_in(document, each.unlearned_keywords(trained_on))
            requests.append(
                Request(
                    frames.source.wrap(ids),
                    frames.guidance.wrap(guidance),
                    each.strength or 0.0,
                    [tokenizer.target.encode(f" {keyword}") for keyword in keywords],
                    guidance_text=text,
                )
            )
        self._counts.update(guidance=is_cut)
        if self.candidates:
            return [replace(requests[seed % len(requests)], seed=seed) for seed in range(COUNT)]
        return requests

    def _checked(self, steering: str | Steering) -> Steering:
        steering = Steering(steering) if isinstance(steering, str) else steering
        if steering and not self.card.takes_guidance:
            raise InputError(
                f"{self.model_name} has not been trained with guidance, and would ignore it. "
                "Leave the guidance out (--no-guidance), or use a guided model."
            )
        strength = self.strength if steering.strength is None else steering.strength
        return replace(steering, text=steering.without_avoided(steering.text), strength=strength)

    def report(self) -> None:
        total = self._counts["documents"]
        if empty := self._counts["empty"]:
            logger.warning("%d of %d documents had no text that the model reads.", empty, total)
        for stream in filter(self._counts.get, ("source", "guidance")):
            limit = getattr(self.card.frames, stream).limit
            remedy = " --long reads the whole." if stream == "source" and not self.long else ""
            logger.warning(
                "Truncated the %s of %d of %d documents to %d tokens.%s",
                *(stream, self._counts[stream], total, limit, remedy),
            )
