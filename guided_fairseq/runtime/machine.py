"""What this machine computes with, found without importing torch."""

import ctypes
import os
import sys

import psutil


def usable_cores() -> int:
    """Whole, fast cores that this process may run on, or `OMP_NUM_THREADS`."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    counts = allowed, psutil.cpu_count(logical=False), _performance_cores()
    return min(filter(None, counts), default=1)


def _performance_cores() -> int | None:
    """Of a Mac. Each product is shared out evenly, so an efficiency core would hold up the rest."""
    if sys.platform != "darwin":
        return None
    count = ctypes.c_int()
    size = ctypes.c_size_t(ctypes.sizeof(count))
    has_failed = ctypes.CDLL(None).sysctlbyname(
        b"hw.perflevel0.physicalcpu",
        ctypes.byref(count),
        ctypes.byref(size),
        None,
        ctypes.c_size_t(),
    )
    return None if has_failed else count.value


def may_have_gpu() -> bool:
    """Whether there is a driver of NVIDIA's or AMD's. Only torch can say if it has a use for it."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return os.path.exists("/dev/kfd")
    return True
