"""What runs a network fast: the engine, its precision, its cache and its threads."""
