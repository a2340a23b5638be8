"""torch is an extra. A plain install runs on the CPU: Transformers in int8, and a pointer."""

from importlib.util import find_spec

from guided_fairseq.errors import InputError


def has_torch() -> bool:
    return find_spec("torch") is not None


def lacking_torch(purpose: str) -> InputError:
    return InputError(f'{purpose} needs the torch extra. In a clone, run: pip install ".[torch]"')


def require_torch(purpose: str) -> None:
    if not has_torch():
        raise lacking_torch(purpose)
