"""Kinds of guidance that users write, in a file, a module or an installed package."""

import importlib
import importlib.util
import inspect
import pickle
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.signals import Signal

ENTRY_POINTS = "guided_fairseq.signals"


def installed_signals() -> dict[str, str]:
    """The `MODULE:CLASS` of each kind that a package offers, by its name."""
    return {
        each.name.lower(): f"{each.module}:{each.attr}" for each in entry_points(group=ENTRY_POINTS)
    }


def load_signal(address: str) -> type[Signal]:
    """The class at `FILE.py:CLASS` or `MODULE:CLASS`. This runs the user's code."""
    home, _, name = address.rpartition(":")
    found = getattr(_module(home), name, None)
    if not (inspect.isclass(found) and issubclass(found, Signal)):
        raise InputError(
            f"{home} has no class {name!r} that is a guided_fairseq.guidance.signals.Signal."
        )
    if lacking := sorted(found.__abstractmethods__):
        raise InputError(f"{address} must define the method {' and the method '.join(lacking)}.")
    return found


def _module(home: str) -> ModuleType:
    if home.endswith(".py"):
        return _file_module(Path(home))
    if not all(part.isidentifier() for part in home.split(".")):
        raise InputError(f"{home!r} is neither a module's name nor a .py file.")
    try:
        return importlib.import_module(home)
    except ModuleNotFoundError as error:
        if not f"{home}.".startswith(f"{error.name}."):
            raise  # an import within the user's code
        raise InputError(
            f"There is no module {home}. Install it, or name its file, as in {home}.py:CLASS."
        ) from None


def _file_module(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"Cannot read the signal: {path} is not a file.")
    # Not under the file's own name, which may be another module's, as numbers.py is.
    name = f"_gsum_signal_{zlib.crc32(bytes(path.resolve())):08x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


class Plugged(Signal):
    """A user's signal, whose results are checked and which a worker process can find again."""

    def __init__(self, address: str, options: GuideOptions) -> None:
        self._address, self._signal = address, load_signal(address)(options)
        self.backends, self.method = self._signal.backends, self._signal.method
        # So that a run does not resume under changed code.
        code = getattr(sys.modules[type(self._signal).__module__], "__file__", None)
        self.files = [*getattr(self._signal, "files", []), *([Path(code)] if code else [])]

    def __getstate__(self) -> tuple[str, bytes]:
        return self._address, pickle.dumps(self._signal)

    def __setstate__(self, state: tuple[str, bytes]) -> None:
        self._address, pickled = state
        load_signal(self._address)
        self._signal = pickle.loads(pickled)

    @contextmanager
    def prepared(self, oracle: bool) -> Iterator[None]:
        with self._signal.prepared(oracle):
            yield

    def automatic(self, sources: list[str]) -> list[str]:
        return self._checked(self._signal.automatic(sources), "automatic", len(sources))

    def oracle(self, sources: list[str], references: list[str]) -> list[str]:
        return self._checked(self._signal.oracle(sources, references), "oracle", len(sources))

    def _checked(self, texts: Any, method: str, count: int) -> list[str]:
        is_list = isinstance(texts, list | tuple)
        if not (is_list and len(texts) == count and all(isinstance(each, str) for each in texts)):
            raise InputError(
                f"{self._address}: `{method}` must return a list with a string for each of its "
                f"{count} documents, but returned {texts!r:.80}."
            )
        return list(texts)
