"""Trained models of automatic guidance, for `GuideOptions(model=...)`."""

from guided_fairseq.predictors.loading import load_matcher, load_predictor

__all__ = ["load_matcher", "load_predictor"]
