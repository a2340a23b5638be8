"""Reads the records of a Parquet file.

A damaged file can make the library abort its process, so it gets a process of its own.
"""

import io
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any

from guided_fairseq.errors import InputError
from guided_fairseq.files import parquet_decoder
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.records import Record


def parquet_records(file: InputFile) -> Iterator[Record]:
    with ExitStack() as stack:
        stream = stack.enter_context(file.open())
        if not isinstance(stream, io.BufferedReader):  # only a real file can be handed over
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            stream = copy
        # -P keeps the script's neighbours from hiding other modules.
        command = [sys.executable, "-P", parquet_decoder.__file__]
        decoder = stack.enter_context(
            subprocess.Popen(
                command, stdin=stream, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        )
        stack.callback(decoder.kill)
        assert decoder.stdout is not None
        for number, row in enumerate(_rows(decoder.stdout), 1):
            yield f"{file}, row {number}", row
        if decoder.wait():
            raise InputError(f"Cannot read {file} as Parquet: it is not that, or is damaged.")


def _rows(batches: IO[bytes]) -> Iterator[dict[str, Any]]:
    with suppress(EOFError, pickle.UnpicklingError):  # the exit status tells if it ended well
        while True:
            yield from pickle.load(batches)
