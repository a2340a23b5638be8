"""Our layers, import and search against transformers."""

import json
from itertools import islice

import pytest
import torch
import transformers

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.network import EOS, PAD

BASE = "facebook/bart-base"
SOURCES = ["The river rose overnight, and the town closed two bridges.\nSchools stay open.", "Hi."]
TARGETS = ["Two bridges closed.", "A short greeting was all that it said."]


def their_summaries(model, documents, **settings):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.BartForConditionalGeneration.from_pretrained(model).eval()
    summaries = []
    for document in documents:
        inputs = tokenizer(document, truncation=True, max_length=1024, return_tensors="pt")
        ids = network.generate(**inputs, **settings)[0]
        text = tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        summaries.append(" ".join(text.split()))
    return summaries


@pytest.fixture(scope="module")
def reference():
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
    source = pad_rows(tokenizer(SOURCES).input_ids)
    previous = pad_rows([[EOS, *ids[:-1]] for ids in tokenizer(TARGETS).input_ids])
    network = transformers.BartForConditionalGeneration.from_pretrained(BASE).eval()
    with torch.no_grad():
        logits = network(source, source != PAD, decoder_input_ids=previous).logits
    return source, previous, logits.log_softmax(-1)[previous != PAD]


@pytest.mark.slow
@pytest.mark.xdist_group("bart-base")
@pytest.mark.parametrize(
    ("start", "strength", "same"),
    [
        ("steering", 0.0, True),
        ("identity", 1.0, True),
        ("steering", 0.4, False),
        ("random", 1.0, False),
    ],
)
@torch.no_grad()
def test_log_probabilities_on_real_weights(reference, start, strength, same):
    source, previous, theirs = reference
    network = load_checkpoint(BASE, start).network()
    logits = network(source, source.flip(0), torch.full((2,), strength), previous)
    difference = (logits.log_softmax(-1)[previous != PAD] - theirs).abs().max()
    assert difference < 2e-3 if same else difference > 0.5


@pytest.mark.parametrize("early_stopping", [True, False])
def test_both_ways_to_end_a_search_equal_generate(make_bart, early_stopping):
    settings = {
        "num_beams": 3,
        "max_length": 16,
        "length_penalty": 2.0,
        "early_stopping": early_stopping,
    }
    folder = make_bart(generation=settings, ends_early=True)
    documents = [" ".join(SOURCES[0].split()[:length]) for length in range(1, 13)]
    ours = Summarizer.from_pretrained(folder).summarize(documents, raw=True)
    assert ours == their_summaries(folder, documents)
    assert ours != their_summaries(folder, documents, early_stopping=not early_stopping)


@pytest.mark.slow
@pytest.mark.xdist_group("bart-base")
def test_ids_equal_theirs(reference):
    card = load_checkpoint(BASE).card
    ours = [card.frames.source.wrap(card.tokenizer.encode_source(text)) for text in SOURCES]
    assert pad_rows(ours).equal(reference[0])


@pytest.mark.parametrize("forced_bos", [0, None])
def test_search_equals_generate_on_a_small_bart(make_bart, forced_bos):
    folder = make_bart(
        encoder_layers=3,
        decoder_layers=1,
        scale_embedding=True,
        generation={
            "num_beams": 3,
            "min_length": 6,
            "max_length": 14,
            "forced_bos_token_id": forced_bos,
        },
    )
    documents = [" ".join(SOURCES[0].split()[:length]) for length in range(1, 13)]
    ours = Summarizer.from_pretrained(folder).summarize(documents, raw=True)
    assert len(set(ours)) > 3
    assert ours == their_summaries(folder, documents)


@pytest.mark.slow
def test_summaries_of_real_articles_equal_generate(data):
    model = "facebook/bart-large-cnn"
    articles = [row.source for row in islice(RowFile(data / "cnn/valid.jsonl.gz"), 4)]
    ours = Summarizer.from_pretrained(model, precision="fp32").summarize(articles, raw=True)
    assert ours == their_summaries(model, articles)


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("generation_config.json", {"max_new_tokens": 5, "min_length": 5}),
        ("generation_config.json", {"max_new_tokens": 5, "min_length": 9}),
        ("generation_config.json", {"min_new_tokens": 9, "min_length": 2}),
        ("config.json", {"forced_bos_token_id": None, "force_bos_token_to_be_generated": True}),
    ],
)
def test_newer_and_older_names_of_settings_equal_generate(make_bart, file, change):
    folder = make_bart(
        {"min_length": 7, "max_length": 14, "forced_bos_token_id": None}, ends_early=True
    )
    documents = [" ".join(SOURCES[0].split()[:length]) for length in range(1, 13)]
    before = Summarizer.from_pretrained(folder).summarize(documents, raw=True)
    settings = json.loads((folder / "generation_config.json").read_text())
    settings |= json.loads((folder / file).read_text())
    (folder / "generation_config.json").unlink()
    (folder / file).write_text(json.dumps(settings | change))
    ours = Summarizer.from_pretrained(folder).summarize(documents, raw=True)
    assert before != ours == their_summaries(folder, documents)
