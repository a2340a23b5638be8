"""Runs a natural language inference model through transformers."""

import logging
from itertools import pairwise
from typing import Any

import torch

from guided_fairseq.errors import InputError
from guided_fairseq.metrics.tokens import plain_words
from guided_fairseq.runtime.devices import choose_device, has_fast_bf16, loading_onto
from guided_fairseq.text.sentences import split_sentences

logger = logging.getLogger(__name__)

_BATCH_SIZE = 16
_MAX_TOKENS = 512
EVIDENCE_SENTENCES = 3


def _terms(sentence: str, lang: str) -> set[tuple[str, ...]]:
    words = plain_words(sentence, lang)
    return {*zip(words), *pairwise(words)}


def premises(source: str, claims: list[str], lang: str) -> list[str]:
    """For each claim, the few source sentences that together cover most of its words and bigrams.

    The model learned from short premises, and a whole article would not fit it.
    """
    sentences = split_sentences(source)
    terms = [_terms(sentence, lang) for sentence in sentences]
    result = []
    for claim in claims:
        wanted = _terms(claim, lang)
        chosen: list[int] = []
        while sentences and len(chosen) < EVIDENCE_SENTENCES:
            gains = [len(own & wanted) for own in terms]
            if chosen and not max(gains):
                break
            chosen.append(gains.index(max(gains)))
            wanted -= terms[chosen[-1]]
        result.append(" ".join(sentences[position] for position in sorted(chosen)))
    return result


def _load(loader: Any, name: str, **options: Any) -> Any:
    try:
        return loader.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot load the entailment model {name}: {reason}") from None


class Entailment:
    """Any sequence classifier with a label named "entailment", from the hub or a folder."""

    def __init__(self, name: str, device: str | None = None) -> None:
        try:
            import transformers
        except ImportError:
            raise InputError(
                "--entailment-model needs transformers: pip install transformers"
            ) from None
        config = _load(transformers.AutoConfig, name)
        labels = {label.lower(): number for number, label in config.id2label.items()}
        if "entailment" not in labels:
            raise InputError(f"{name} has no label named entailment. Choose an NLI model.")
        self._label = labels["entailment"]
        self._device = choose_device(device)
        classifier = transformers.AutoModelForSequenceClassification
        dtype = torch.bfloat16 if has_fast_bf16(self._device) else torch.float32
        self._model = _load(classifier, name, dtype=dtype)
        with loading_onto(self._device):
            self._model.to(self._device)
        # A document's own "</s>" is text.
        self._tokenizer = _load(transformers.AutoTokenizer, name, split_special_tokens=True)

    def verdicts(self, source: str, claims: list[str], lang: str = "en") -> list[bool]:
        pairs = list(zip(premises(source, claims, lang), claims, strict=True))
        return [chance > 0.5 for chance in self.probabilities(pairs)]

    @torch.inference_mode()
    def probabilities(self, pairs: list[tuple[str, str]]) -> list[float]:
        """The probability that each premise entails its claim."""
        result, cut = [0.0] * len(pairs), 0
        # Pairs of like length go together, so that little of a batch is padding.
        order = sorted(range(len(pairs)), key=lambda position: -sum(map(len, pairs[position])))
        for done in range(0, len(order), _BATCH_SIZE):
            batch = order[done : done + _BATCH_SIZE]
            premises, claims = zip(*(pairs[position] for position in batch), strict=True)
            inputs = self._tokenizer(
                list(premises),
                list(claims),
                padding=True,
                truncation=True,
                max_length=_MAX_TOKENS,
                return_tensors="pt",
            )
            cut += int((inputs["attention_mask"].sum(dim=1) == _MAX_TOKENS).sum())
            logits = self._model(**inputs.to(self._device)).logits.float()
            for position, value in zip(
                batch, logits.softmax(-1)[:, self._label].tolist(), strict=True
            ):
                result[position] = value
        if cut:
            logger.warning("%d of %d pairs were cut to %d tokens.", cut, len(pairs), _MAX_TOKENS)
        return result
