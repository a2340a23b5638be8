"""The page and the JSON API of `gsum serve`."""
