"""Word lists and fitted weights that make judgements which a model could make better.

They hold no step of the path. Each is called from the few places that pyproject.toml names, so
that it can be deleted whole.
"""
