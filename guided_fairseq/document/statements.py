"""What people said in a meeting, as whole sentences that name their speaker."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from guided_fairseq.document.blocks import Kind, Sentence, spoken
from guided_fairseq.progress import stoppable
from guided_fairseq.text.speech import tidied, without_fillers
from guided_fairseq.text.words import words

# A turn of no more words than this only shows that someone is listening.
_LONGEST_MURMUR = 2


class Statement(NamedTuple):
    speaker: str
    text: str
    place: int = 0  # of the document's sentence in which it starts

    @property
    def quote(self) -> str:
        said = self.text.replace('"', "'")
        return f'{short_name(self.speaker)} {"asked" if said.endswith("?") else "said"}, "{said}"'


def statements(sentences: Sequence[Sentence]) -> list[Statement]:
    """In order, and tidied. One goes on over a listener's "mm-hmm"."""
    runs: list[tuple[str, int, list[str]]] = []
    turns = (each for each in enumerate(sentences) if each[1].block.kind == Kind.TURN)
    for block, own in stoppable(groupby(turns, lambda each: each[1].block)):
        turn = {place: without_fillers(spoken(sentence)) for place, sentence in own}
        goes_on = bool(runs) and runs[-1][0] == block.speaker
        is_murmur = not goes_on and len(words(" ".join(turn.values()))) <= _LONGEST_MURMUR
        for place, said in () if is_murmur else turn.items():
            if not (goes_on and runs[-1][2][-1][-1:] not in ".?!"):
                runs.append((block.speaker or "", place, []))
            runs[-1][2].append(said)
            goes_on = True
    return [
        Statement(speaker, text, place)
        for speaker, place, said in stoppable(runs)
        for text in tidied(" ".join(said))
    ]


def short_name(speaker: str) -> str:
    """Less a role in brackets."""
    return speaker.partition(" (")[0].strip()
