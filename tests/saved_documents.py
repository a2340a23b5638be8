"""Saves a sample, and reads it as `gsum read` does."""

from guided_fairseq import read_document


def read(folder, name, content, **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_document(folder / name, **options)


def said(document):
    return [sentence.text for sentence in document.sentences]


def each(document, field):
    """That field of each sentence's block."""
    return [getattr(sentence.block, field) for sentence in document.sentences]
