"""A random model, and stand-ins for what it writes and for the model that checks."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from guided_fairseq import Summarizer
from guided_fairseq.finding import gate
from guided_fairseq.inference.judge import Judges
from guided_fairseq.inference.model import Model
from guided_fairseq.inference.reader import Leaning
from guided_fairseq.writers import base
from guided_fairseq.writers.searching import Written


@pytest.fixture(scope="module")
def model(small_bart):
    return Summarizer.from_pretrained(small_bart)


@pytest.fixture
def writing(monkeypatch):
    """Call with the hypotheses that every search is to find."""

    def write(*texts):
        found = Written(list(texts), is_at_limit=False)
        monkeypatch.setattr(base, "search_all", lambda asked, *_: dict.fromkeys(asked, found))
        monkeypatch.setattr(base, "search_by_steps", lambda *_: iter([found]))

    return write


@pytest.fixture
def trusting(monkeypatch):
    """Every claim follows, but for those that the test adds to the set."""
    false = set()
    judge = SimpleNamespace(premise_words=230, margin=lambda _, claim: 5 - 10 * (claim in false))
    monkeypatch.setattr(Judges, "_judge", property(lambda _: judge))
    monkeypatch.setattr(Judges, "available_for", Judges.required_for)
    return false


@pytest.fixture
def reading(model, monkeypatch, writing, trusting):
    """Call with what the reader is to write, and with how it leans."""
    own = model._model
    reader = replace(own, card=replace(own.card, trained_on=("focus",)))
    monkeypatch.setattr(Model, "reader", property(lambda _: reader))

    def read(text, to_answer=9.0, to_yes=0.0):
        monkeypatch.setattr(gate, "leaning", lambda *_: Leaning(to_answer, to_yes))
        writing(text)

    return read
