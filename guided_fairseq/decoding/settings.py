"""What can be asked of decoding. The commands read it without importing torch."""

import math
from dataclasses import dataclass

from guided_fairseq.errors import InputError

MAX_BEAM = 64


@dataclass(frozen=True)
class SearchSettings:
    """Lengths count tokens as fairseq does: a forced `<s>` counts, the final `</s>` does not."""

    beam: int = 4
    min_len: int = 1
    max_len: int = 140
    lenpen: float = 1.0
    no_repeat_ngram_size: int = 3
    unkpen: float = 0.0
    # A search ends once `beam` hypotheses are finished and no growing one scores better. Or else:
    # end at the first `beam` finished ones, as fairseq-generate does, even if a better one is still
    # growing. With a very sure model, those can all be its best one less a word.
    early_stopping: bool = False
    length_penalty: str = "power"  # or "gnmt", which BertAbs uses
    block_whole_words: bool = False  # count n-grams in words, not tokens; for WordPiece
    # Whether `max_len` is followed by a step that may only write EOS. transformers gives T5 none.
    forced_end: bool = True

    def __post_init__(self) -> None:
        if not 1 <= self.beam <= MAX_BEAM:
            raise InputError.naming("{beam} must be from 1 to {}, not {}.", MAX_BEAM, self.beam)
        if self.max_len < 1 or not 0 <= self.min_len <= self.max_len:
            raise InputError.naming(
                "No summary can have from {} to {} tokens. Change {min_len} or {max_len}.",
                self.min_len,
                self.max_len,
            )
        if not (math.isfinite(self.lenpen) and abs(self.lenpen) <= 10):
            raise InputError.naming("{lenpen} must be from -10 to 10, not {}.", self.lenpen)
        if self.no_repeat_ngram_size < 0:
            raise InputError.naming("{no_repeat_ngram_size} must be 0 (off) or more.")
        if self.length_penalty not in ("power", "gnmt"):
            raise InputError(f"length_penalty must be power or gnmt, not {self.length_penalty!r}.")

    def penalty(self, length: int) -> float:
        """What a hypothesis's log-probability is divided by."""
        return ((5 + length) / 6 if self.length_penalty == "gnmt" else length) ** self.lenpen
