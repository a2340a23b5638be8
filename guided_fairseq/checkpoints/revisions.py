"""The commit of each default model, so that its results change only with a release of ours."""

import logging
from contextlib import suppress
from functools import cache

import huggingface_hub
from huggingface_hub import constants

logger = logging.getLogger(__name__)

PINNED = {
    "facebook/bart-large-cnn": "37f520fa929c961707657b28798b30c003dd100b",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


def revision_of(model: str) -> str | None:
    """None is the main branch, as it was when the model was downloaded."""
    pinned = PINNED.get(model)
    has_only_another = pinned and not _has_weights(model, pinned) and _has_weights(model, None)
    return None if has_only_another and not _is_in_reach(model) else pinned


def _has_weights(model: str, revision: str | None) -> bool:
    found = huggingface_hub.try_to_load_from_cache(model, "model.safetensors", revision=revision)
    return isinstance(found, str)


@cache
def _is_in_reach(model: str) -> bool:
    """Asked once, so that all of a run's files are of one revision."""
    url = huggingface_hub.hf_hub_url(model, "config.json", revision=PINNED[model])
    with suppress(Exception):  # each of the hub's transports has errors of its own
        if not constants.HF_HUB_OFFLINE:
            huggingface_hub.get_hf_file_metadata(url)
            return True
    logger.warning("The tested revision of %s is out of reach, so the cached one is used.", model)
    return False
