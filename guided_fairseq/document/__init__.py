"""A document, split once into blocks and sentences."""
