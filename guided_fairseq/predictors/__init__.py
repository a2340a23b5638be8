"""Trained models of automatic guidance, for `GuideOptions(model=...)`."""

from guided_fairseq.runtime.torch_extra import require_torch

require_torch("A trained model of guidance")

from guided_fairseq.predictors.loading import load_matcher, load_predictor  # noqa: E402

__all__ = ["load_matcher", "load_predictor"]
