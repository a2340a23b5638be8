"""What this machine computes with, found without importing torch."""

import ctypes
import os

import psutil


def usable_cores() -> int:
    """As torch counts them: whole cores that this process may run on, or `OMP_NUM_THREADS`."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(filter(None, (allowed, psutil.cpu_count(logical=False))), default=1)


def may_have_gpu() -> bool:
    """Whether there is a driver of NVIDIA's or AMD's. Only torch can say if it has a use for it."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return os.path.exists("/dev/kfd")
    return True
