"""Machines that are not this one, each as a stand-in. None of them has been run for real."""

import ctypes
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
import torch
from pretend_gpu import pretend_gpu

from guided_fairseq import InputError
from guided_fairseq.files import cache_folder
from guided_fairseq.runtime import devices, machine


@pytest.fixture
def card():
    if torch.cuda.is_available():
        pytest.skip("the stand-in is for machines without a GPU")
    devices._warn_once.cache_clear()
    with pretend_gpu() as gpu:
        yield gpu


def test_a_card_that_torch_has_no_kernels_for_is_passed_over_or_refused(card, caplog):
    assert devices.choose_device(None).type == "cuda"
    card.has_kernels = False
    assert {devices.choose_device(None).type for _ in range(2)} == {"cpu"}
    (warning,) = caplog.messages
    assert "no kernel image" in warning and "so the CPU is used" in warning
    with pytest.raises(InputError, match=r"cannot use the device 'cuda' here.*no kernel image"):
        devices.choose_device("cuda")


def test_a_full_card_is_still_chosen_so_that_loading_says_that_it_is_full(card):
    card.is_full = True
    assert devices.choose_device(None).type == "cuda"


@pytest.mark.parametrize(("fast_cores", "used"), [(4, 4), (None, 10)], ids=["Apple", "Intel"])
def test_a_macs_efficiency_cores_are_not_counted(monkeypatch, fast_cores, used):
    def sysctlbyname(name, value, *_):
        if fast_cores is None or name != b"hw.perflevel0.physicalcpu":
            return -1
        ctypes.cast(value, ctypes.POINTER(ctypes.c_int)).contents.value = fast_cores
        return 0

    monkeypatch.setattr(machine, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(machine, "os", SimpleNamespace(environ={}, cpu_count=lambda: 10))
    monkeypatch.setattr(machine.psutil, "cpu_count", lambda logical: 10)
    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(sysctlbyname=sysctlbyname))
    assert machine.usable_cores() == used


def test_a_cache_folder_with_a_drive_letter_is_used(monkeypatch):
    monkeypatch.setattr(cache_folder, "Path", PureWindowsPath)
    monkeypatch.setenv("XDG_CACHE_HOME", r"D:\cache")
    assert str(cache_folder.cache_folder("int8")) == r"D:\cache\guided-fairseq\int8"


@pytest.mark.parametrize("named", ["", "relative"])
def test_without_one_the_cache_is_in_the_home_folder(monkeypatch, named):
    monkeypatch.setenv("XDG_CACHE_HOME", named)
    assert cache_folder.cache_folder("int8") == Path.home() / ".cache/guided-fairseq/int8"
