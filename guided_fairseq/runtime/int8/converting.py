"""Makes the int8 engine of a Transformer's weights."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from guided_fairseq.runtime.formats import is_large
from guided_fairseq.runtime.int8 import cache
from guided_fairseq.runtime.int8.engine import Int8Engine
from guided_fairseq.runtime.int8.export import export
from guided_fairseq.runtime.int8.sessions import Arrays


def convert_to_engine(
    config: Any, weights: Arrays, keep: Callable[[cache.Convert], cache.Converted] | None = None
) -> Int8Engine:
    """A large model goes into the cache, under its weights unless `keep` puts it there itself."""

    def convert(folder: Path) -> cache.About:
        export(config, weights, folder)
        return {}

    if not is_large(weights):
        converted = cache.convert_once(convert)
    elif keep:
        converted = keep(convert)
    else:
        converted = cache.find_or_convert([asdict(config), _fingerprint(weights)], convert)
    return Int8Engine(converted.graphs, config.max_positions)


def _fingerprint(weights: Arrays) -> str:
    digest = xxhash.xxh3_128()
    for weight in weights.values():
        digest.update(np.ascontiguousarray(weight, np.float32).data)
    return digest.hexdigest()
