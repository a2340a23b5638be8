"""Small random models of each family, which transformers builds and saves with their tokenizers."""

import io
import json
import re

import sentencepiece
import torch
import transformers
from small_tokenizers import TEXT
from toy_task import WORDS

_BART_SIZES = {"d_model": 32, "encoder_layers": 2, "decoder_layers": 2, "init_std": 0.4}
_BART_SIZES |= {"encoder_attention_heads": 4, "decoder_attention_heads": 2}
_BART_SIZES |= {"encoder_ffn_dim": 48, "decoder_ffn_dim": 40, "max_position_embeddings": 200}
_T5_SIZES = {"d_model": 32, "d_kv": 12, "d_ff": 48, "num_layers": 3, "num_decoder_layers": 2}
_T5_SIZES |= {"num_heads": 3, "relative_attention_num_buckets": 8, "decoder_start_token_id": 0}
_T5_SIZES |= {"relative_attention_max_distance": 12}
_TASK = {"summarization": {"prefix": "summarize: ", "num_beams": 4, "length_penalty": 2.0}}
# Each one's type, its config, and its tokenizer's config.
KINDS = {
    "t5": ("t5", _T5_SIZES | {"task_specific_params": _TASK}, {"tokenizer_class": "T5Tokenizer"}),
    "flan": (
        "t5",
        _T5_SIZES | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False},
        {"tokenizer_class": "T5Tokenizer", "clean_up_tokenization_spaces": True},
    ),
    "mt5": ("mt5", _T5_SIZES, {"tokenizer_class": "T5Tokenizer", "extra_ids": 0}),
    "mbart": (
        "mbart",
        _BART_SIZES | {"scale_embedding": True},
        {"tokenizer_class": "MBartTokenizer", "src_lang": "de_DE"},
    ),
    "mbart50": (
        "mbart",
        _BART_SIZES | {"decoder_start_token_id": 2},
        {"tokenizer_class": "MBart50Tokenizer", "src_lang": "bn_IN"},
    ),
    "pegasus": (
        "pegasus",
        _BART_SIZES | {"activation_function": "relu", "scale_embedding": True},
        {"tokenizer_class": "PegasusTokenizer"},
    ),
}


def save_pieces(kind, folder):
    """Only a SentencePiece file, as many models on the hub have."""
    model_type, _, options = KINDS[kind]
    ids = {} if model_type == "mbart" else {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*TEXT.split(". "), *WORDS, "summarize: z"]),
        model_writer=pieces,
        **ids | {"vocab_size": 300, "hard_vocab_limit": False, "character_coverage": 1.0},
        minloglevel=2,
        num_threads=1,
        normalization_rule_name="nmt_nfkc",
    )
    name = "sentencepiece.bpe.model" if model_type == "mbart" else "spiece.model"
    (folder / name).write_bytes(pieces.getvalue())
    (folder / "tokenizer_config.json").write_text(json.dumps(options))


def save_family(kind, folder):
    save_pieces(kind, folder)
    model_type, sizes, options = KINDS[kind]
    pieces = getattr(transformers, options["tokenizer_class"]).from_pretrained(folder)
    config = transformers.AutoConfig.for_model(model_type, vocab_size=len(pieces), **sizes)
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if kind in ("flan", "mt5"):
        model.lm_head.weight = torch.nn.Parameter(0.5 * torch.randn_like(model.lm_head.weight))
    for name, parameter in model.named_parameters():
        if "relative" in name or name.endswith((".o.weight", ".wo.weight")):
            parameter.data *= 5
        elif "norm" in name or "bias" in name:
            parameter.data += 0.2 * torch.randn_like(parameter)
    # So that it favours tokens that print as something, and ends at different lengths.
    others = [id for piece, id in pieces.get_vocab().items() if not re.fullmatch("▁?[a-z]+", piece)]
    end = model.lm_head.weight.data[pieces.eos_token_id].clone()
    model.lm_head.weight.data[others] *= 0.1
    model.lm_head.weight.data[pieces.eos_token_id] = 1.3 * end
    search = {"num_beams": 3, "min_length": 4, "max_length": 18, "no_repeat_ngram_size": 2}
    if model_type == "mbart":
        role = "decoder_start_token_id" if kind == "mbart" else "forced_bos_token_id"
        search[role] = pieces.convert_tokens_to_ids("fr_XX")
    model.generation_config.update(**search)
    model.save_pretrained(folder)
    pieces.save_pretrained(folder)
    return folder


def their_summaries(folder, documents, limit=None):
    """What transformers alone writes, with the prefix and settings of the model's own task."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        folder, output_loading_info=True
    )
    assert not any(report.values()), report
    tasks = getattr(model.config, "task_specific_params", None) or {}
    task = dict(tasks.get("summarization", {}))
    prefix, summaries = task.pop("prefix", ""), []
    for document in documents:
        inputs = tokenizer(
            prefix + document, truncation=True, max_length=limit, return_tensors="pt"
        )
        text = tokenizer.decode(model.generate(**inputs, **task)[0], skip_special_tokens=True)
        summaries.append(" ".join(text.split()))
    return summaries
