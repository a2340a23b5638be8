"""The file that an output's rows go to until all are there, and that lets a run go on."""

import glob
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from guided_fairseq.errors import InputError

logger = logging.getLogger(__name__)


class PartialOutput:
    """`OUTPUT.KEY.partial`, with one line a row. Only one run at a time may have an output."""

    def __init__(self, output: Path, key: str, resume: bool) -> None:
        self._output, self.path = output, output.with_name(f"{output.name}.{key}.partial")
        output.parent.mkdir(parents=True, exist_ok=True)
        # The system lets go of it when a run is killed, so a lock that is left behind is harmless.
        self._lock = FileLock(output.with_name(f".{output.name}.lock"), blocking=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing {output}. Wait for it, or name another output."
            ) from None
        self.file = self.path.open("a+b" if resume else "w+b")
        self.kept = self._keep_whole_rows() if resume else 0

    def _keep_whole_rows(self) -> int:
        self.file.seek(0)
        sizes = [len(line) for line in self.file if line.endswith(b"\n")]
        self.file.truncate(sum(sizes))
        if sizes:
            logger.info("Resuming after row %d.", len(sizes))
        elif any(file != self.path for file in self._of_any_run()):
            logger.warning(
                "The interrupted run had other input or settings, or another version of "
                "guided-fairseq; starting afresh."
            )
        else:
            logger.info("No interrupted run has this input and these settings; starting afresh.")
        return len(sizes)

    def _of_any_run(self) -> Iterator[Path]:
        return self._output.parent.glob(f"{glob.escape(self._output.name)}.{'?' * 12}.partial")

    def remove_all(self) -> None:
        for file in (self.path, *self._of_any_run()):
            file.unlink(missing_ok=True)

    def release(self) -> None:
        # While it is held, so that no other run has locked the file that goes. Windows refuses.
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()
        self._lock.release()
