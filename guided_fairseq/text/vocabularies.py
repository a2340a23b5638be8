"""Five ways to turn text into ids. All start with fairseq's four special symbols."""

import base64
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol, Self

import regex
import sentencepiece
import tokenizers

from guided_fairseq.errors import InputError

SPECIAL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
BOS, PAD, EOS, UNK = range(4)
# In a WordPiece vocabulary, the id of [MASK], which no text gives. Two stand between sentences.
SENTENCE_BREAK = 4
# WordPiece keeps no record of the spaces around punctuation.
_SPACED_APOSTROPHE = regex.compile(r"(?<=\w) (['’]) (?=(?:s|t|d|m|ll|re|ve)\b)")


class Vocabulary(Protocol):
    """`encode` never returns BOS, PAD or EOS, whatever the text spells."""

    kind: str
    stored: str  # what the constructor needs to make it again
    symbols: list[str]

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: Sequence[int]) -> str: ...


def _plain_text_tokenizer(stored: str) -> tokenizers.Tokenizer:
    """Reads the spelling of a special symbol as any other text."""
    tokenizer = tokenizers.Tokenizer.from_str(stored)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    return tokenizer


class BytePairs:
    """A Hugging Face `tokenizer.json`: for BART, GPT-2's byte-level BPE."""

    kind = "bpe"

    def __init__(self, stored: str) -> None:
        self.stored = stored
        self._tokenizer = _plain_text_tokenizer(stored)
        ids = range(self._tokenizer.get_vocab_size())
        self.symbols = [self._tokenizer.id_to_token(id) or "" for id in ids]
        # Only pretraining uses it, and fine-tuned BARTs have no embedding for it.
        if self.symbols[-1] == "<mask>":
            self.symbols.pop()

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode([id for id in ids if id > UNK])


class WordPieces:
    """BERT's `tokenizer.json`, renumbered so that its special symbols come first."""

    kind = "wordpiece"
    SPECIAL = ("[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]")

    def __init__(self, stored: str) -> None:
        self.stored = stored
        self._tokenizer = _plain_text_tokenizer(stored)
        theirs = self._tokenizer.get_vocab()
        if absent := [symbol for symbol in self.SPECIAL if symbol not in theirs]:
            raise InputError(f"This WordPiece vocabulary lacks BERT's {', '.join(absent)}.")
        pieces = sorted(theirs.keys() - self.SPECIAL, key=theirs.__getitem__)
        self.symbols = [*SPECIAL_SYMBOLS, self.SPECIAL[SENTENCE_BREAK], *pieces]
        self.original_ids = [theirs[symbol] for symbol in (*self.SPECIAL, *pieces)]
        self._ids = {old: id for id, old in enumerate(self.original_ids) if id > SENTENCE_BREAK}

    def encode(self, text: str) -> list[int]:
        found = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [self._ids.get(id, UNK) for id in found]

    def decode(self, ids: Sequence[int]) -> str:
        text = self._tokenizer.decode([self.original_ids[id] for id in ids if id > SENTENCE_BREAK])
        return _SPACED_APOSTROPHE.sub(r"\1", text.removeprefix("##"))


class Renumbered:
    """The `tokenizer.json` of a T5, an mBART or a Pegasus, with fairseq's special symbols first.

    Where there is no `<s>`, a mask token takes its place, so the embeddings only change order.
    """

    kind = "renumbered"

    def __init__(self, stored: str) -> None:
        self.stored = stored
        self._tokenizer = _plain_text_tokenizer(stored)
        theirs = self._tokenizer.get_vocab()
        if absent := [symbol for symbol in SPECIAL_SYMBOLS[PAD:] if symbol not in theirs]:
            raise InputError(f"This vocabulary lacks {', '.join(absent)}.")
        pieces = {id: piece for piece, id in theirs.items()}
        added = self._tokenizer.get_added_tokens_decoder()
        special = {id for id, token in added.items() if token.special}
        first = [theirs[symbol] for symbol in SPECIAL_SYMBOLS[PAD:]]
        first.insert(BOS, theirs.get("<s>", min(special - {*first}, default=max(pieces))))
        # Markers go last, so that the low ids are frequent words, as in every other vocabulary.
        markers = special | {id for id, piece in pieces.items() if piece.startswith("<")}
        rest = sorted({*range(max(pieces) + 1)} - {*first}, key=lambda id: (id in markers, id))
        self.original_ids = [*first, *rest]
        self.symbols = [*SPECIAL_SYMBOLS, *(pieces.get(id, "") for id in rest)]
        self._ids = {old: id for id, old in enumerate(rest, UNK + 1) if old not in special}
        self._line_break = "<n>" if "<n>" in theirs else "\n"  # Pegasus has a symbol for it
        self.opens_with_bos = self._tokenizer.encode("").tokens[:1] == ["<s>"]

    def encode(self, text: str) -> list[int]:
        found = self._tokenizer.encode(" ".join(text.split()), add_special_tokens=False).ids
        return [self._ids.get(id, UNK) for id in found]

    def decode(self, ids: Sequence[int]) -> str:
        text = self._tokenizer.decode([self.original_ids[id] for id in ids if id > UNK])
        return text.replace(self._line_break, "\n")


class SentencePieces:
    kind = "sentencepiece"

    def __init__(self, stored: str) -> None:
        self.stored = stored
        self._model = sentencepiece.SentencePieceProcessor(model_proto=base64.b64decode(stored))
        # A model trained elsewhere numbers its special pieces otherwise than fairseq does.
        self._pieces = [
            piece
            for piece in range(len(self._model))
            if not (self._model.is_control(piece) or self._model.is_unknown(piece))
        ]
        self._ids = {piece: id for id, piece in enumerate(self._pieces, UNK + 1)}
        self.symbols = [*SPECIAL_SYMBOLS, *self._model.id_to_piece(self._pieces)]

    @classmethod
    def from_model(cls, model: bytes) -> Self:
        return cls(base64.b64encode(model).decode())

    @classmethod
    def train(cls, texts: Iterable[str], size: int, model_type: str = "bpe") -> Self:
        """At most `size` pieces. Unseen characters fall back to bytes, so nothing is unknown."""
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(" ".join(text.split()) for text in texts),
                model_writer=model,
                model_type=model_type,
                vocab_size=size,
                hard_vocab_limit=False,
                byte_fallback=True,
                pad_id=UNK,  # any free id: it makes four special pieces, as fairseq has
                normalization_rule_name="identity",
                max_sentence_length=2**20,
                input_sentence_size=200_000,
                minloglevel=2,
            )
        except RuntimeError as error:
            raise InputError(
                f"Cannot learn {size} subwords from the training rows. Check that they hold text, "
                f"or raise --vocab-size. ({str(error).rpartition('] ')[2]})"
            ) from None
        return cls.from_model(model.getvalue())

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(piece, UNK) for piece in self._model.encode(" ".join(text.split()))]

    def decode(self, ids: Sequence[int]) -> str:
        return self._model.decode([self._pieces[id - UNK - 1] for id in ids if id > UNK])


class Words:
    """Whole words between spaces. The rest are `<unk>`."""

    kind = "words"

    def __init__(self, stored: str) -> None:
        self.stored = stored
        self.symbols = [*SPECIAL_SYMBOLS, *json.loads(stored)]
        self._ids = {word: id for id, word in enumerate(self.symbols) if id > UNK}

    @classmethod
    def from_words(cls, words: Iterable[str]) -> Self:
        kept = [word for word in words if word not in SPECIAL_SYMBOLS]
        return cls(json.dumps(kept, ensure_ascii=False))

    @classmethod
    def train(cls, texts: Iterable[str], size: int) -> Self:
        """The `size` most frequent words."""
        counts = Counter(word for text in texts for word in text.split())
        return cls.from_words(word for word, _ in counts.most_common(size))

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(word, UNK) for word in text.split()]

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self.symbols[id] for id in ids if id >= UNK)


KINDS = {kind.kind: kind for kind in (BytePairs, WordPieces, Renumbered, SentencePieces, Words)}
