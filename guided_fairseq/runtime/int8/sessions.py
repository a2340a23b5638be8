"""Opens graphs in ONNX Runtime, and runs them so that they can be stopped."""

import mmap
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import IO

import numpy as np

# ONNX Runtime reports to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

VERSION = onnxruntime.__version__
WEIGHTS_FILE, PROBE = "weights.bin", "probe"
_SECONDS_BETWEEN_WATCHES = 0.01

Arrays = Mapping[str, np.ndarray]


class Session:
    def __init__(self, graph: bytes, threads: int, weights: mmap.mmap | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # it would print each error that it raises
        # The graphs are written as they should run, and their shapes change with every call.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        # As written, which finishes with each layer's large values before it starts the next.
        options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
        # Each session has threads of its own, which would spin on while the next one works.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.prepack.enable_parallel", "1")
        if weights:
            options.add_session_config_entry(
                "session.use_external_initializer_file_buffers_directly", "1"
            )
            options.add_external_initializers_from_files_in_memory(
                [WEIGHTS_FILE], [weights], [len(weights)]
            )
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.inputs = {each.name for each in self._session.get_inputs()}
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._weights = weights  # which the session reads for as long as it lives

    def run(self, inputs: Arrays, options: onnxruntime.RunOptions | None = None) -> Arrays:
        try:
            found = self._session.run(self._outputs, inputs, options)
        except Exception as error:  # the library's errors have no common class
            if "bad_alloc" in str(error) or "allocat" in str(error):
                raise MemoryError from None
            raise
        return dict(zip(self._outputs, found, strict=True))

    def run_watched(self, inputs: Arrays, watch: Callable[[], None]) -> Arrays:
        """For a long run. It stops at the next operator when `watch` raises, or on Ctrl-C."""
        options = onnxruntime.RunOptions()
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.run, inputs, options)
            try:
                while not wait([running], _SECONDS_BETWEEN_WATCHES).done:
                    watch()
            finally:
                options.terminate = True
        return running.result()


class Graphs:
    """A converted model. Its files are mapped, so it goes on working if they are deleted."""

    def __init__(self, folder: Path, weights: IO[bytes] | None = None) -> None:
        """`weights` is a copy of the folder's own file, to be mapped in its place."""
        self._graphs = {file.stem: file.read_bytes() for file in folder.glob("*.onnx")}
        self.top_level = top_weight_level(self._graphs[PROBE])
        with weights or open(folder / WEIGHTS_FILE, "rb") as file:
            self._weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._sessions: dict[str, Session] = {}
        self._threads = 0
        self._lock = threading.Lock()

    def session(self, name: str, threads: int) -> Session:
        """Each session lays out its own copy of the weights, so only one set of them is kept."""
        with self._lock:
            if threads != self._threads:
                self._sessions, self._threads = {}, threads
            if name not in self._sessions:
                self._sessions[name] = Session(self._graphs[name], threads, self._weights)
                if hasattr(self._weights, "madvise"):  # not on Windows
                    self._weights.madvise(mmap.MADV_DONTNEED)
            return self._sessions[name]


def top_weight_level(probe: bytes) -> int:
    """The largest mean of two neighbouring weights that this CPU multiplies exactly.

    An x86 CPU without VNNI adds each pair of products in 16 bits, where only 63 is safe.
    """
    session = Session(probe, threads=1)
    found = (session.run({"rows": np.ones((rows, 64), np.float32)}) for rows in (1, 4, 64))
    return 127 if all(np.allclose(each["product"], 1, atol=0.01) for each in found) else 63
