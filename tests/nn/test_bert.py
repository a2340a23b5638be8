"""Our BERT and its tokenizer, against transformers'."""

import json
import shutil

import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from guided_fairseq import InputError
from guided_fairseq.checkpoints.loading import load_checkpoint, load_tokenizer
from guided_fairseq.checkpoints.transformers_bert import import_bert
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.bert import Bert
from guided_fairseq.nn.network import PAD, UNK
from guided_fairseq.nn.placing import wrap_sentences
from guided_fairseq.nn.tensors import tensors_of
from guided_fairseq.text.tokenizer import Frame, Tokenizer
from guided_fairseq.text.vocabularies import SENTENCE_BREAK

BERT = "google-bert/bert-base-uncased"
TEXTS = [
    "The café's owner paid $3.50 for a well-known 東京 newspaper ☃.",
    "Short.",
    "Unquestionably, rain fell on the harbour all through the night. " * 12,
]
SMALL = {"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 16}


def assert_same_states(name, texts):
    config, weights, tokenizer = import_bert(str(name))
    ours = Bert(config).eval()
    ours.load_state_dict(tensors_of(weights))
    frame = Frame(config.max_positions, bos=True)
    tokens = pad_rows([frame.wrap(tokenizer.encode_source(text)) for text in texts])
    segments = (torch.arange(tokens.size(1)) // 3 % 2).expand_as(tokens)

    theirs = transformers.AutoModel.from_pretrained(name).eval()
    batch = transformers.AutoTokenizer.from_pretrained(name)(
        texts, padding=True, return_tensors="pt", return_token_type_ids=False
    )
    with torch.no_grad():
        for kinds in (None, segments):
            extra = {"token_type_ids": kinds} if theirs.config.model_type == "bert" else {}
            expected = theirs(**batch, **extra).last_hidden_state[tokens != PAD]
            found = ours(tokens, kinds)[tokens != PAD]
            torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def save_random(folder, model_class, tokenizer, **sizes):
    torch.manual_seed(0)
    model = model_class(model_class.config_class(**SMALL | sizes))
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def small_bert(tmp_path_factory, bert_tokenizer):
    folder = tmp_path_factory.mktemp("bert")
    return save_random(
        folder, transformers.BertForPreTraining, bert_tokenizer, intermediate_size=24
    )


@pytest.fixture(scope="module", params=["small", pytest.param("real", marks=pytest.mark.slow)])
def tokenizers(request, small_bert):
    name = BERT if request.param == "real" else str(small_bert)
    return load_tokenizer(name), transformers.AutoTokenizer.from_pretrained(name)


@pytest.mark.slow
def test_states_equal_transformers_on_real_weights():
    assert_same_states(BERT, TEXTS)


def test_a_small_bert_with_short_rows(small_bert):
    assert_same_states(small_bert, TEXTS[:2])


def test_distilbert(tmp_path, bert_tokenizer):
    model_class = transformers.DistilBertForSequenceClassification
    assert_same_states(save_random(tmp_path, model_class, bert_tokenizer, hidden_dim=24), TEXTS)


def test_roberta(tmp_path, bart_tokenizer):
    sizes = {"intermediate_size": 24, "type_vocab_size": 1, "layer_norm_eps": 1e-2}
    save_random(tmp_path, transformers.RobertaForMaskedLM, bart_tokenizer, **sizes)
    assert_same_states(tmp_path, TEXTS)
    assert not load_tokenizer(str(tmp_path)).marks_sentences


@settings(max_examples=200)
@given(st.text() | st.lists(st.sampled_from(["[SEP]", "[MASK]", "</s>", "##a", " "])).map("".join))
def test_ids_equal_transformers_and_special_symbols_stay_text(tokenizers, text):
    ours, theirs = tokenizers
    ids = ours.source.encode(text)
    expected = theirs(text, add_special_tokens=False, split_special_tokens=True).input_ids
    assert [ours.source.original_ids[id] for id in ids] == expected
    assert all(id == UNK or id > SENTENCE_BREAK for id in ids)


def test_sentences_are_wrapped_and_their_segments_alternate(tokenizers):
    ours, theirs = tokenizers
    sentences = ["Dr. Lee wrote [SEP] twice.", "Why?", "Nobody knows."]
    stored = Tokenizer.from_dict(json.loads(json.dumps(ours.to_dict())))
    row = Frame(512, bos=True).wrap(stored.encode_source(" ".join(sentences)))
    tokens, segments = wrap_sentences(torch.tensor([row]), SENTENCE_BREAK)
    expected = theirs(sentences, split_special_tokens=True).input_ids
    assert [ours.source.original_ids[id] for id in tokens[0]] == [i for s in expected for i in s]
    assert segments[0].tolist() == [n % 2 for n, ids in enumerate(expected) for _ in ids]


def test_decoding_joins_pieces_and_contractions(tokenizers):
    ours, _ = tokenizers
    text = "tokenizers don't mind the baker's 'bread', really."
    expected = "tokenizers don't mind the baker's ' bread ', really."
    assert ours.decode(ours.encode_target(text)) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_folder_with_only_vocab_txt(tokenizers, tmp_path, line_end):
    ours, theirs = tokenizers
    pieces = theirs.convert_ids_to_tokens(range(len(theirs)))
    (tmp_path / "vocab.txt").write_text(line_end.join([*pieces, ""]), "utf-8-sig", newline="")
    assert load_tokenizer(str(tmp_path)).encode_source(TEXTS[0]) == ours.encode_source(TEXTS[0])
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    assert load_tokenizer(str(tmp_path)).encode_source("The") == [UNK]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "mpnet"}, "is a mpnet model"),
        ({"hidden_act": "silu"}, "activation silu"),
        ({"position_embedding_type": "relative_key"}, "relative positions"),
        ({"vocab_size": 100}, "100 embeddings"),
        ({"num_hidden_layers": 3}, "missing: layers.2"),
    ],
)
def test_other_models_are_refused_by_cause(small_bert, tmp_path, change, cause):
    folder = shutil.copytree(small_bert, tmp_path / "bert")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(InputError, match=cause):
        import_bert(str(folder))


def test_convert_copies_bert_and_is_repeatable(small_bert, gsum, tmp_path):
    for name in ("a", "b"):
        gsum("convert", small_bert, "--output", tmp_path / name)
    first, second = (load_checkpoint(tmp_path / name) for name in ("a", "b"))
    torch.testing.assert_close(first.weights, second.weights, atol=0, rtol=0)
    network = first.network()
    torch.testing.assert_close(
        network.bert.state_dict(), tensors_of(import_bert(str(small_bert))[1])
    )
    saved = safetensors.torch.load_file(small_bert / "model.safetensors")
    theirs = saved["bert.embeddings.word_embeddings.weight"]
    assert network.decoder.embed_tokens.weight[:4].equal(theirs[[3, 0, 4, 2]])
    assert first.card.search == {
        "beam": 5,
        "min_len": 50,
        "max_len": 200,
        "lenpen": 0.95,
        "length_penalty": "gnmt",
        "block_whole_words": True,
    }
    refused = gsum("convert", small_bert, "--start=random", "--output", tmp_path / "c", status=2)
    assert "are for a BART" in refused.err
    (tmp_path / "article.txt").write_text(TEXTS[0])
    refused = gsum("summarize", tmp_path / "article.txt", "--model", small_bert, status=2)
    assert "is an encoder" in refused.err
