"""A summary that comes as it is written, and can be cancelled."""

import threading

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_task import ROOT, WORDS

from guided_fairseq import InputError, Summarizer

ARTICLE = "The river rose. Two bridges closed. Schools stay open."
STORED = ["guided_bart.pt", "guided_bert_abs.pt", "gru_copy.pt"]


@pytest.fixture(scope="module")
def bart(make_bart):
    return Summarizer.from_pretrained(
        make_bart({"early_stopping": False, "min_length": 6}, ends_early=True)
    )


@pytest.fixture(scope="module")
def models(bart):
    return [bart, *(Summarizer.from_pretrained(ROOT / "tests/stored/v1" / name) for name in STORED)]


@pytest.fixture
def layers_run(bart):
    run, network = [], bart._model.engine._network
    layers = [*network.encoder.layers, *network.decoder.layers]
    hooks = [layer.register_forward_hook(lambda *_: run.append(1)) for layer in layers]
    yield run
    for hook in hooks:
        hook.remove()


@settings(max_examples=60)
@given(st.integers(0, 3), st.lists(st.sampled_from(WORDS), max_size=8), st.integers(1, 4))
def test_the_pieces_join_into_the_summary(models, which, words, beam):
    options = {"keywords": words[1:3], "beam": beam, "min_len": 2, "max_len": 12}
    stream = models[which].stream_text(" ".join(words), raw=True, **options)
    pieces, whole = list(stream), models[which].explain(" ".join(words), raw=True, **options)
    assert ("".join(pieces), stream.summary) == (whole.text, whole)
    assert all(pieces)


@pytest.mark.parametrize("beam", [1, 3])
def test_words_come_before_the_end_and_the_model_waits_for_its_reader(bart, layers_run, beam):
    stream = bart.stream_text(ARTICLE, raw=True, beam=beam, min_len=60, max_len=60)
    assert not layers_run
    first, early = next(stream), len(layers_run)
    assert stream.summary is None
    assert not torch.is_inference_mode_enabled()
    assert bart.summarize("Another call in between.", raw=True)
    layers_run.clear()
    assert first + "".join(stream) == stream.summary.text
    assert early < len(layers_run)


def test_cancelling_between_pieces_runs_nothing_more(bart, layers_run):
    stream = bart.stream_text(ARTICLE, raw=True, beam=1, min_len=60, max_len=60)
    next(stream)
    stream.cancel()
    layers_run.clear()
    assert (list(stream), stream.summary, layers_run) == ([], None, [])
    assert bart.summarize(ARTICLE, raw=True)


@pytest.mark.parametrize("part", ["encoder", "decoder"])
def test_another_thread_cancels_within_a_layer(bart, layers_run, part):
    stream = bart.stream_text(f"{ARTICLE} {part}", raw=True, min_len=60, max_len=60)

    def cancel(*_):
        (other := threading.Thread(target=stream.cancel)).start()
        other.join()
        layers_run.clear()

    with getattr(bart._model.engine._network, part).layers[0].register_forward_hook(cancel):
        assert (list(stream), stream.summary, layers_run) == ([], None, [])
    assert bart.summarize(ARTICLE, raw=True)


def test_a_mistake_is_raised_by_the_call_itself(bart):
    with pytest.raises(InputError, match="cannot highlight sentence 9"):
        bart.stream_text(ARTICLE, raw=True, highlight=[9])
    with pytest.raises(InputError, match="takes one string"):
        bart.stream_text([ARTICLE], raw=True)
