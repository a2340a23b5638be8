"""Beam search, n-gram blocking and the choice of precision."""
