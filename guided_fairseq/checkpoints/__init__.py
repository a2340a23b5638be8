"""Saving and loading models, and importing those of other toolkits."""
