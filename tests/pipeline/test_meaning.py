"""The small models against transformers, and the summaries that once misled on the real BART.

The texts are model-written.
"""

import numpy as np
import pytest
import torch
import transformers
from toy_task import ROOT

from guided_fairseq import InputError, Summarizer
from guided_fairseq.inference.judge import VARIABLE, Judges
from guided_fairseq.inference.meaning import RERANKER, SENTENCE_ENCODER, Meaning
from guided_fairseq.text.sentences import split_sentences

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
SENTENCES = split_sentences(ARTICLE)
STADIUM = (
    "The city opened its new stadium on Saturday after three years of construction. The arena "
    "seats 42,000 people and cost $310 million, most of it paid by the football club. Fans queued "
    "from dawn for the opening match, which the home side won 2-1. Local residents complained "
    "about traffic and noise, and the council has promised more buses on match days. The old "
    "ground will be demolished next spring to make way for 400 homes. The club's chairman said the "
    "stadium would secure its future for fifty years. Season tickets have already sold out, and "
    "concerts are planned for the summer months. Police reported no trouble at the first match."
)


def slow(test):
    return pytest.mark.slow(pytest.mark.xdist_group("meaning")(test))


@pytest.fixture(scope="module")
def bart():
    return Summarizer.from_pretrained()


@torch.no_grad()
def their_outputs(loader, name, *texts):
    batch = transformers.AutoTokenizer.from_pretrained(name)(
        *texts, padding=True, return_tensors="pt"
    )
    return loader.from_pretrained(name).eval()(**batch), batch["attention_mask"]


def assert_same_cosines(name, tolerance):
    outputs, mask = their_outputs(transformers.AutoModel, name, SENTENCES)
    vectors = torch.nn.functional.normalize(
        (outputs.last_hidden_state * mask[..., None]).sum(1)
    ).numpy()
    np.testing.assert_allclose(
        Meaning().similarities(SENTENCES[:3], SENTENCES), vectors[:3] @ vectors.T, atol=tolerance
    )


def assert_same_chances(name, tolerance):
    claims = [*SENTENCES[1:5], "The storm damaged homes.", "Construction lasts a month."]
    premises = [*SENTENCES[:4], SENTENCES[3], SENTENCES[2]]
    outputs, _ = their_outputs(
        transformers.AutoModelForSequenceClassification, name, premises, claims
    )
    expected = outputs.logits.softmax(-1)[:, 1].numpy()
    assert np.ptp(expected) > 2 * tolerance
    margins = map(Judges().required_for(claims[0]).margin, premises, claims)
    np.testing.assert_allclose(torch.tensor(list(margins)).sigmoid(), expected, atol=tolerance)


@pytest.fixture
def save(tmp_path, monkeypatch, bert_tokenizer, bart_tokenizer):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def save(kind, variable):
        pieces = transformers.AutoTokenizer.from_pretrained(
            bart_tokenizer if "Roberta" in kind else bert_tokenizer
        )
        sizes = {
            "hidden_size": 64,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 64,
        }
        torch.manual_seed(0)
        network = getattr(transformers, kind)
        labels = {"id2label": dict(enumerate(["contradiction", "ENTAILMENT", "neutral"]))}
        segments = {"type_vocab_size": 1 if "Roberta" in kind else 2}
        config = network.config_class(
            vocab_size=len(pieces), initializer_range=0.15, **sizes, **labels, **segments
        )
        for each in (network(config), pieces):
            each.save_pretrained(tmp_path / kind)
        monkeypatch.setenv(variable, str(tmp_path / kind))
        return tmp_path / kind

    return save


def test_a_sentence_encoder_of_ones_own(save):
    assert_same_cosines(save("BertModel", SENTENCE_ENCODER[0]), 0.01)


@pytest.mark.parametrize("family", ["Bert", "Roberta"])
def test_an_entailment_model_of_ones_own(save, family):
    assert_same_chances(save(f"{family}ForSequenceClassification", VARIABLE), 0.02)


def test_a_model_of_the_wrong_kind_is_refused(save):
    save("BertModel", VARIABLE)
    with pytest.raises(InputError, match="not a classifier with the label 'entailment'"):
        Judges().available_for("It was wet.")


def test_they_are_not_loaded_unless_needed(small_bart):
    model = Summarizer.from_pretrained(small_bart)
    model.summarize(ARTICLE, keywords="otters", highlight=[2], long=True, raw=True)
    assert not model._model.meaning._models and "_judge" not in vars(model._judges)


@slow
def test_the_real_models_compute_what_transformers_does():
    assert_same_cosines(SENTENCE_ENCODER[1], 0.03)
    asked = ["What did the storm damage?"] * len(SENTENCES)
    loader = transformers.AutoModelForSequenceClassification
    theirs = their_outputs(loader, RERANKER.default, asked, SENTENCES)[0].logits[:, 0]
    np.testing.assert_allclose(Meaning().relevance(asked[0], SENTENCES), theirs, atol=0.4)


@slow
@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ({"keywords": "wildlife"}, ["marsh", "otters and herons"], ["www."]),
        (
            {"focus": "Who is against the plan, and why?"},
            ["council members", "afford", "Conservation groups", "marsh"],
            ["rowing", "seven votes", "?"],
        ),
        ({}, ["flood barrier"], []),
        ({"keywords": "otters, marsh, lawsuit"}, ["flood barrier", "Conservation groups"], []),
        ({"keywords": "otters, marsh, lawsuit", "min_len": 30}, ["Conservation groups"], []),
    ],
)
def test_the_article_gets_what_was_asked_for(bart, options, said, unsaid):
    summary = bart.summarize(ARTICLE, **options)
    assert [part for part in [*said, *unsaid] if part in summary] == said


@slow
def test_a_note_gets_nothing_added(bart):
    note = "Our supplier in Leeds may be able to lend us two vans for the spring trial."
    assert bart.summarize(note) == note


@slow
def test_a_keyword_from_nowhere_gives_the_articles_summary_and_a_note(bart):
    summary = bart.explain(STADIUM, keywords="helicopter", strength=0.8)
    assert "stadium" in summary.text and "helicopter" not in summary.text.lower()
    assert summary.notes == [
        'Did not find "helicopter" in this document, so the summary leaves it out.'
    ]


@slow
def test_padding_is_flagged_and_under_words_never_written(bart):
    # What the model pads with varies with the CPU. This is what it wrote on one.
    padding = "The barrier will be open to the public for a month."
    assert bart.check(ARTICLE, padding).follows is False
    summary = bart.explain(ARTICLE, words=200)
    assert 160 <= len(summary.text.split()) <= 240
    assert all(each.follows and not each.unsupported for each in summary.evidence)


@slow
def test_a_sentence_that_is_cut_gets_a_note_and_by_default_none_is(bart):
    assert bart.summarize(ARTICLE, max_len=30).endswith(".")
    cut = bart.explain(ARTICLE, max_len=30, raw=True)
    assert cut.text.endswith(".") != any("mid-sentence" in note for note in cut.notes)
    assert bart.summarize(ARTICLE, words=20).endswith(".")


@slow
@pytest.mark.parametrize(
    ("document", "note"),
    [("Сегодня в городе сильный дождь.", "Cyrillic"), ("https://example.org/news", "not fetched")],
)
def test_nothing_is_invented_for_what_cannot_be_read(bart, document, note):
    summary = bart.explain(document)
    assert not summary.text and note in summary.notes[0]
