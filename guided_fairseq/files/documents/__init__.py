"""Turns people's documents into text, with one module for each format."""
