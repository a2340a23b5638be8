"""Rows, sentences, words and subwords. Imports no other room and no heavy library."""
