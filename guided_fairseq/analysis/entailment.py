"""Runs a natural language inference model through transformers."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

import torch

from guided_fairseq.errors import InputError
from guided_fairseq.runtime.devices import choose_device, has_fast_bf16, loading_onto

logger = logging.getLogger(__name__)

_BATCH_SIZE = 16
_MAX_TOKENS = 512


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
                "--faithfulness needs transformers: pip install transformers"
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

    @torch.inference_mode()
    def probabilities(
        self,
        pairs: list[tuple[str, str]],
        progress: Callable[[list[int]], Iterable[int]] = iter,
    ) -> list[float]:
        """The probability that each premise entails its claim. `progress` wraps the pairs."""
        result, cut = [0.0] * len(pairs), 0
        # Pairs of like length go together, so that little of a batch is padding.
        order = sorted(range(len(pairs)), key=lambda position: -sum(map(len, pairs[position])))
        for done, _ in enumerate(progress(order)):
            if done % _BATCH_SIZE:
                continue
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
