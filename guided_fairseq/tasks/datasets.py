"""The base of our datasets."""

from typing import Any

import numpy as np
from fairseq.data import FairseqDataset


class WholeDataset(FairseqDataset):
    """fairseq silently drops a last batch that is no multiple of 8 rows, even in decoding."""

    def batch_by_size(self, indices: np.ndarray, **limits: Any) -> list[np.ndarray]:
        batches = list(super().batch_by_size(indices, **limits))
        left_over = indices[sum(map(len, batches)) :]
        return [*batches, left_over] if len(left_over) else batches
