"""The bundled judge of Bangla headlines. The texts and their verdicts are model-written."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from test_headline_check import SENTENCES, STORY

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.inference.headline_reading import HeadlineReading
from guided_fairseq.inference.model import Model
from guided_fairseq.pipeline.headline_check import HeadlineCheck
from guided_fairseq.pipeline.headline_judge import bundled_judge
from guided_fairseq.pipeline.headline_network import risks
from guided_fairseq.text.vocabularies import EOS
from guided_fairseq.text.words import normalize, words

SOUND = [
    "নাটোরে বাস উল্টে তিনজন নিহত",
    "পুলিশ এখনো চালককে আটক করতে পারেনি",
    "সেতুটি নিরাপদ নয়: রফিক উদ্দিন",
]
FAULTY = [
    "নাটোরের সিংড়ায় বাস উল্টে",
    "সিংড়ায় বাস উল্টে ভাড়া বেড়েছে",
    "বাস উল্টে তিনজন নিহত হয়েছেন রফিক উদ্দিন",
    "তিনজন নিহত: প্রকৌশলী রফিক উদ্দিন",
]
HEADLINES = list(map(normalize, SOUND + FAULTY))
PARTS = st.sampled_from([*STORY.split(), ":", "—", "‘", "৭০-৮০", "ে", "x", "漢", "\u200d", "İ"])
TEXTS = st.lists(PARTS, min_size=1, max_size=8).map(" ".join).filter(words)


def test_it_prefers_sound_headlines_to_faulty_ones_that_have_the_passages_words():
    assert not any(map(HeadlineCheck(SENTENCES).faults, HEADLINES))
    chances = [each.chance for each in bundled_judge().verdicts(SENTENCES, HEADLINES)]
    sound, faulty = chances[: len(SOUND)], chances[len(SOUND) :]
    # It can doubt a sound one, which costs only a choice.
    assert np.mean(sound) > 0.5 > max(faulty)


@settings(max_examples=20)
@given(st.lists(TEXTS, min_size=1, max_size=3), st.lists(TEXTS, min_size=1, max_size=3))
def test_any_headline_gets_the_verdict_that_it_gets_alone(sentences, headlines):
    together = bundled_judge().verdicts(sentences, headlines)
    alone = [bundled_judge().verdicts(sentences, [each])[0] for each in headlines]
    np.testing.assert_allclose(together, alone, atol=1e-3)
    assert all(0 <= each.chance <= 1 for each in together)


def test_numpy_computes_what_torch_trained():
    case, weights = bundled_judge().case(SENTENCES, HEADLINES)[0], bundled_judge()._weights
    in_torch = risks({name: torch.tensor(each) for name, each in weights.items()}, case, torch)
    np.testing.assert_allclose(risks(weights, case), in_torch, atol=1e-4)


def test_a_headlines_words_get_the_log_probability_that_torch_gives_its_tokens():
    model = Model.load("bangla-headlines", "auto", "cpu", compile=False)
    network = load_checkpoint("bangla-headlines").network().float().eval()
    found = HeadlineReading(model, STORY).log_probs(HEADLINES)
    for headline, ours in zip(HEADLINES, found, strict=True):
        source, target = (
            torch.tensor([[*model.tokenizer.encode_source(each), EOS]])
            for each in (STORY, headline)
        )
        logits = network(source, None, torch.zeros(1), target.roll(1, 1))
        theirs = logits.log_softmax(-1).gather(-1, target[..., None]).sum()
        assert len(ours) == len(words(headline))
        assert ours.sum() == pytest.approx(theirs.item(), abs=1e-2)


@pytest.mark.parametrize("between", [" ", "-", ""])
def test_only_the_start_of_an_endless_sentence_is_read(between):
    endless = between.join(words(STORY) * 2000)
    case, _ = bundled_judge().case([endless, *SENTENCES], [endless])
    assert len(case.passage) <= 300 and case.headlines.shape[1] <= 100


def test_a_file_named_like_the_model_does_not_become_its_reader(tmp_path, monkeypatch):
    summarizer = Summarizer.from_pretrained("bangla-headlines")
    headline = summarizer.summarize(STORY)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bangla-headlines").touch()
    bundled_judge.cache_clear()
    assert summarizer.summarize(STORY) == headline
