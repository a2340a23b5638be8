"""A setting of the whole process, so only a command may make it.

A Python program gets the same from MALLOC_TRIM_THRESHOLD_=1073741824,
MALLOC_MMAP_THRESHOLD_=33554432 and MALLOC_ARENA_MAX=1.
"""

import ctypes
import os
import platform


def keep_freed_memory() -> None:
    """glibc returns each large tensor to the system, so that the next one starts in page faults."""
    is_users_choice = any(name.startswith("MALLOC_") for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not is_users_choice:
        trim_threshold, mmap_threshold, arenas = -1, -3, -8
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)  # the most that it accepts
        ctypes.CDLL(None).mallopt(arenas, 1)  # a thread's own arena would not keep it
