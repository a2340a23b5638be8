"""Networks in plain torch. `configs`, `shapes` and `placing` describe them without it."""
