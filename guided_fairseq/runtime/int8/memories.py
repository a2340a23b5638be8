"""The keys and values that the int8 engine keeps during a search, as the step's graph reads them.

The rows of a pass that read the same text take seats around it. So its keys and values are kept
once and read once a pass, however many beams and candidates there are.
"""

from collections.abc import Callable, Sequence

import numpy as np

from guided_fairseq.nn.gaps import close_gaps
from guided_fairseq.runtime.int8.sessions import Arrays

Text = tuple[int, ...]

STREAMS = ("source", "guidance")
# The input that says how far back each key of the past lies, for relative positions.
OFFSETS = "past.offsets"
# One text's memory. Each part starts with [layers, heads], and goes on as its comment says.
LEVEL_PARTS = (
    "keys",  # [size, length]
    "values",  # [length, size]
)
FLOAT_PARTS = (
    "key_steps",  # [1, size]: what one level is worth
    "value_steps",  # [1, size]
    "value_centres",  # [1, size]: what the middle level stands for
)
_LENGTH_AXES = {"keys": -1, "values": -2}
# A score this far below the best gets no attention. One much lower would get a share so small
# that the CPU computes it ten times more slowly, as a subnormal number.
NEGLIGIBLE = -40.0
_HIDDEN = -1e30
_MORE_SLOTS = 24
_COLUMNS = 64  # the products are quickest with a multiple of this many keys


class _Table:
    """Arrays `[layers, texts, heads, ...]`, and the text that each request reads."""

    def __init__(self, stream: str, parts: dict[str, np.ndarray], texts: np.ndarray) -> None:
        self._stream, self._parts, self._texts = stream, parts, texts

    def select(self, requests: np.ndarray) -> list[int]:
        """Keeps these requests, and returns the texts that they still need."""
        wanted = self._texts[requests]
        kept = close_gaps((np.bincount(wanted) > 0).tolist())
        for name, part in self._parts.items():
            # A memory is tens of megabytes a text, so only those that move are copied.
            for place, text in enumerate(kept):
                if place != text:
                    part[:, place] = part[:, text]
            self._parts[name] = part[:, : len(kept)]
        self._texts = (wanted[:, None] == kept).argmax(1)
        return kept

    def _seat(self, requests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's text, and its seat there."""
        texts = self._texts[requests]
        return texts, np.tril(texts[:, None] == texts, -1).sum(1)

    def _inputs(self, texts: np.ndarray, seats: np.ndarray, hidden: np.ndarray) -> Arrays:
        heads = np.arange(count := self._parts["keys"].shape[2])
        rows = np.zeros((self._texts.max() + 1, 1, seats.max() + 1), np.int64)
        rows[texts, 0, seats] = np.arange(len(texts))
        inputs = {
            f"{name}.{layer}": own
            for name, part in self._parts.items()
            for layer, own in enumerate(part)
        }
        inputs["seats"] = rows * count + heads[:, None]
        inputs["places"] = (texts[:, None] * count + heads) * rows.shape[-1] + seats[:, None]
        inputs["hidden"] = hidden[:, None]
        return {f"{self._stream}.{name}": array for name, array in inputs.items()}


class Memories(_Table):
    """The memories of one stream. Each different text is encoded and kept once."""

    def __init__(
        self, stream: str, texts: Sequence[Text], encode: Callable[[Text], Arrays]
    ) -> None:
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        lengths = np.array(list(map(len, places)))
        room = lengths.max() + -lengths.max() % _COLUMNS
        self._hidden = np.float32(NEGLIGIBLE) * (np.arange(room) >= lengths[:, None, None])
        parts: dict[str, np.ndarray] = {}
        for text, place in places.items():
            for name, own in encode(text).items():
                if name not in parts:
                    layers, heads, *ends = own.shape
                    if name in _LENGTH_AXES:
                        ends[_LENGTH_AXES[name]] = room
                    parts[name] = np.zeros((layers, len(places), heads, *ends), own.dtype)
                parts[name][:, place, :, : own.shape[2], : own.shape[3]] = own
                if name == "keys":  # so that the padding scores `NEGLIGIBLE` below a real token
                    parts[name][:, place, ..., len(text) :] = own[..., :1]
        super().__init__(stream, parts, np.array([places[text] for text in texts]))

    @property
    def sizes(self) -> tuple[int, int, int]:
        """The layers, the heads and the size of a head."""
        layers, _, heads, size, _ = self._parts["keys"].shape
        return layers, heads, size

    def select(self, requests: np.ndarray) -> list[int]:
        kept = super().select(requests)
        self._hidden = self._hidden[kept]
        return kept

    def inputs(self, requests: np.ndarray) -> Arrays:
        """For a pass whose rows belong to `requests`."""
        return self._inputs(*self._seat(requests), self._hidden)


class Past(_Table):
    """The decoder's own keys and values, in slots that a request's hypotheses share.

    They agree on most of their past, and a slot that none of them needs is used again. So there
    are few more slots than steps, and nothing moves when beams change places.
    """

    def __init__(
        self, requests: int, layers: int, heads: int, size: int, is_relative: bool
    ) -> None:
        self._is_relative = is_relative
        shape = layers, requests, heads, _MORE_SLOTS, size
        parts = {name: np.zeros(shape, np.float32) for name in ("keys", "values")}
        super().__init__("past", parts, np.arange(requests))

    def inputs(
        self, requests: np.ndarray, slots: Sequence[np.ndarray], rows: Sequence[list[int]]
    ) -> Arrays:
        """Each row sees its `slots` of earlier passes, and its `rows` of this one, in order."""
        texts, seats = self._seat(requests)
        _, count, _, room, _ = self._parts["keys"].shape
        visible = np.zeros((count, seats.max() + 1, room + seats.max() + 1), bool)
        for text, seat, earlier, new in zip(texts, seats, slots, rows, strict=True):
            visible[text, seat, earlier] = visible[text, seat, room + seats[new]] = True
        inputs = self._inputs(texts, seats, np.float32(_HIDDEN) * ~visible)
        if not self._is_relative:
            return inputs
        offsets = np.zeros(visible.shape, np.int64)
        for text, seat, earlier, new in zip(texts, seats, slots, rows, strict=True):
            seen = np.append(earlier, room + seats[new])
            offsets[text, seat, seen] = np.arange(1 - len(seen), 1)
        return {**inputs, OFFSETS: offsets}

    def store(
        self, requests: np.ndarray, newest: np.ndarray, needed: Sequence[tuple[int, np.ndarray]]
    ) -> np.ndarray:
        """Gives each row a slot, apart from those that each request in `needed` still needs.

        `newest` holds the rows' queries, keys and values: `[rows, layers * 3 * width]`.
        """
        texts, seats = self._seat(requests)
        _, count, heads, room, size = self._parts["keys"].shape
        is_used = np.zeros((count, room + seats.max() + 1), bool)
        for request, own in needed:
            is_used[self._texts[request], own] = True
        slots = is_used.argsort(axis=1, stable=True)[texts, seats]
        _, *made = np.moveaxis(newest.reshape(len(newest), -1, 3, heads, size), 2, 0)
        for (name, part), own in zip(self._parts.items(), made, strict=True):
            if slots.max() >= room:
                more = 0, max(slots.max() + 1 - room, _MORE_SLOTS)
                self._parts[name] = part = np.pad(part, [(0, 0), (0, 0), (0, 0), more, (0, 0)])
            part[:, texts, :, slots] = own
        return slots
