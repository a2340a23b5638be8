"""Turns a SentencePiece model into a `tokenizer.json`, which many models on the hub lack."""

from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers

from guided_fairseq.errors import InputError
from guided_fairseq.text.vocabularies import SPECIAL_SYMBOLS, UNK

# In the order of their ids. The first mBART has the first 25.
LANGUAGES = """ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR
lt_LT lv_LV my_MM ne_NP nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN af_ZA az_AZ bn_IN fa_IR he_IL
hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF pt_XX sv_SE sw_KE ta_IN te_IN th_TH
tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI""".split()  # noqa: SIM905


def is_mbart_50(options: dict[str, Any]) -> bool:
    return "MBart50" in (options.get("tokenizer_class") or "")


def family_tokenizer(file: Path, model_type: str, options: dict[str, Any]) -> tokenizers.Tokenizer:
    """Each family puts symbols of its own before and after the file's pieces."""
    model = _parsed(file.read_bytes(), str(file))
    before: list[str] = []
    after: list[str] = []
    skipped = 0
    if model_type == "mbart":
        before, skipped = list(SPECIAL_SYMBOLS), 3
        after = [*LANGUAGES[: None if is_mbart_50(options) else 25], "<mask>"]
    elif model_type == "pegasus":
        unused = (f"<unk_{number}>" for number in range(2, options.get("offset", 103)))
        before, skipped = ["<pad>", "</s>", "<mask_1>", "<mask_2>", *unused], 2
    else:
        after = [f"<extra_id_{number}>" for number in range(options.get("extra_ids", 100))][::-1]
    own = [(piece.piece, piece.score) for piece in model.pieces[skipped:]]
    scored = [*((symbol, 0.0) for symbol in before), *own, *((symbol, 0.0) for symbol in after)]
    symbols = [symbol for symbol, _ in scored]
    if "<unk>" not in symbols:
        raise InputError(f"{file} is not the vocabulary of a {model_type} model: it lacks <unk>.")
    tokenizer = _around(models.Unigram(scored, symbols.index("<unk>"), False), model)
    special = [symbol for symbol in SPECIAL_SYMBOLS if symbol in symbols]
    tokenizer.add_special_tokens([*special, *before, *after])
    return tokenizer


def own_tokenizer(content: bytes, symbols: list[str]) -> tokenizers.Tokenizer:
    """For a model that was trained here, whose ids are the places in `symbols`."""
    model = _parsed(content, "The tokenizer")
    scores = {piece.piece: piece.score for piece in model.pieces}
    has_bytes, ids = model.trainer_spec.byte_fallback, {s: id for id, s in enumerate(symbols)}
    if model.trainer_spec.model_type == model.trainer_spec.UNIGRAM:
        scored = [(symbol, scores.get(symbol, 0.0)) for symbol in symbols]
        return _around(models.Unigram(scored, UNK, has_bytes), model)
    # SentencePiece joins whichever two neighbours make the piece with the best score.
    merges = [
        (piece[:cut], piece[cut:])
        for piece in sorted(symbols[UNK + 1 :], key=lambda piece: -scores[piece])
        for cut in range(1, len(piece))
        if piece[:cut] in ids and piece[cut:] in ids
    ]
    pairs = models.BPE(ids, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=has_bytes)
    return _around(pairs, model)


def _parsed(content: bytes, name: str) -> Any:
    from google.protobuf.message import DecodeError
    from sentencepiece import sentencepiece_model_pb2

    try:
        return sentencepiece_model_pb2.ModelProto.FromString(content)  # type: ignore[attr-defined]
    except DecodeError:
        raise InputError(f"{name} is not a SentencePiece model.") from None


def _around(pieces: models.Model, model: Any) -> tokenizers.Tokenizer:
    tokenizer = tokenizers.Tokenizer(pieces)
    if table := model.normalizer_spec.precompiled_charsmap:
        tokenizer.normalizer = normalizers.Precompiled(table)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])
    return tokenizer
