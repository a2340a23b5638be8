"""Reports what was said in a meeting, without a model."""
