"""Makes an error name its options as fairseq's flags."""

from collections.abc import Iterator
from contextlib import contextmanager

from guided_fairseq.errors import InputError
from guided_fairseq.messages import as_flag


def _as_fairseq_flag(option: str, value: str) -> str:
    return as_flag("max_len_b" if option == "max_len" else option, value)


@contextmanager
def naming_flags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (error.spelled(_as_fairseq_flag),)
        raise
