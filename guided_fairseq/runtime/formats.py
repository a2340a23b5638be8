"""The names of the number formats. The commands read them without importing torch."""

from guided_fairseq.errors import InputError

PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise InputError(f"Unknown precision {precision!r}. Use {', '.join(PRECISIONS)}.")
