"""Source, guidance and target as a fairseq dataset."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary, data_utils, indexed_dataset
from torch import Tensor

from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import stream_prefix
from guided_fairseq.nn.batches import pad_rows, row_strengths
from guided_fairseq.nn.network import BOS, EOS, PAD
from guided_fairseq.tasks.datasets import WholeDataset
from guided_fairseq.text.tokenizer import Frame, Frames

logger = logging.getLogger(__name__)


class Stream:
    """Binarized rows, each wrapped in the model's frame when it is read."""

    def __init__(self, rows: Any, stored_sizes: np.ndarray, frame: Frame) -> None:
        self.rows = rows
        self.frame = frame
        words = np.asarray(stored_sizes, dtype=np.int64) - 1  # without the stored EOS
        self.truncated = int((words > frame.room).sum())
        self.sizes = np.minimum(words, frame.room) + frame.bos + 1

    def __getitem__(self, index: int) -> list[int]:
        return self.frame.wrap(self.rows[index][:-1].tolist())


def has_stream(folder: Path, split: str, stream: str) -> bool:
    return indexed_dataset.dataset_exists(stream_prefix(folder, split, stream), impl="mmap")


class TripletDataset(WholeDataset):
    def __init__(self, streams: dict[str, Stream], shuffle: bool = False) -> None:
        self.streams = streams
        self.shuffle = shuffle
        inputs = sum(stream.sizes for name, stream in streams.items() if name != "target")
        self.sizes = np.maximum(inputs, streams["target"].sizes if "target" in streams else 0)

    @classmethod
    def load(
        cls, folder: Path, split: str, dictionaries: dict[str, Dictionary], frames: Frames
    ) -> "TripletDataset":
        """Reads the streams named in `dictionaries`."""
        streams = {}
        for name, dictionary in dictionaries.items():
            prefix = stream_prefix(folder, split, name)
            if not has_stream(folder, split, name):
                raise InputError(f"{prefix}.bin does not exist. Make it with `gsum prepare`.")
            rows = data_utils.load_indexed_dataset(prefix, dictionary, "mmap")
            streams[name] = stream = Stream(rows, rows.sizes, getattr(frames, name))
            if len(rows) != len(streams["source"].rows):
                raise InputError(
                    f"{prefix}.bin has {len(rows)} rows, but the source has "
                    f"{len(streams['source'].rows)}. They must match row for row."
                )
            logger.info(
                "%s: truncated the %s of %d of %d rows to %d tokens",
                *(split, name, stream.truncated, len(rows), stream.frame.limit),
            )
        return cls(streams, shuffle=split != "test")

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {"id": index} | {name: stream[index] for name, stream in self.streams.items()}

    def num_tokens(self, index: int) -> int:
        return self.sizes[index]

    size = num_tokens

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]

    def ordered_indices(self) -> np.ndarray:
        order = np.random.permutation(len(self)) if self.shuffle else np.arange(len(self))
        if self.shuffle and "target" in self.streams:  # so that a batch's targets pad little too
            order = order[np.argsort(self.streams["target"].sizes[order], kind="stable")]
        return order[np.argsort(self.sizes[order], kind="stable")].astype(np.int64)

    def filter_indices_by_size(self, indices: np.ndarray, _: Any) -> tuple[np.ndarray, list[int]]:
        return indices, []  # fairseq would drop the rows that `batch_by_size` refuses

    def batch_by_size(self, indices: np.ndarray, **limits: Any) -> list[np.ndarray]:
        if (longest := self.sizes.max()) > (limits.get("max_tokens") or longest):
            raise InputError(
                f"A row has {longest} tokens, counting its guidance. Raise --max-tokens to that, "
                "or lower --max-source-positions and --max-guidance-positions."
            )
        return super().batch_by_size(indices, **limits)

    def collater(self, samples: Sequence[dict[str, Any]]) -> dict[str, Any]:
        if not samples:  # a worker's turn when the batches do not divide evenly
            return {}
        rows = {name: [sample[name] for sample in samples] for name in self.streams}
        targets = rows.get("target")
        net_input = {
            "src_tokens": pad_rows(rows["source"]),
            "src_lengths": _lengths(rows["source"]),
            "z_tokens": pad_rows(rows["guidance"]) if "guidance" in rows else None,
        }
        if targets:
            net_input["prev_output_tokens"] = pad_rows([[EOS, *row[:-1]] for row in targets])
        return {
            "id": torch.tensor([sample["id"] for sample in samples]),
            "nsentences": len(samples),
            "ntokens": sum(map(len, targets or rows["source"])),
            "net_input": net_input,
            "target": pad_rows(targets) if targets else None,
        }


def _lengths(rows: Sequence[Sequence[int]]) -> Tensor:
    return torch.tensor([len(row) for row in rows])


def drop_inputs(
    net_input: dict[str, Any], source_share: float, guidance_share: float
) -> dict[str, Any]:
    """GSum Appendix B.5. One draw a row, so that no row loses both inputs."""
    source, guidance = net_input["src_tokens"], net_input["z_tokens"]
    if guidance is None or not (source_share or guidance_share):
        return net_input
    draw = torch.rand(len(source), device=source.device)
    is_guided = row_strengths(source, guidance, 1.0) > 0
    return net_input | {
        "src_tokens": _blank_rows(source, (draw < source_share) & is_guided),
        "z_tokens": _blank_rows(guidance, draw >= 1 - guidance_share),
    }


def _blank_rows(tokens: Tensor, rows: Tensor) -> Tensor:
    """Replaces the chosen rows by what an empty text gives."""
    empty = torch.full_like(tokens[0], PAD)
    has_bos = bool(tokens[0, 0] == BOS)
    empty[0], empty[int(has_bos)] = BOS, EOS
    return empty.where(rows[:, None], tokens)
