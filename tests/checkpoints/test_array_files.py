"""Files of weights, read without torch, against what torch wrote into them."""

import os
import zipfile

import pytest
import safetensors.torch
import torch

from guided_fairseq import InputError
from guided_fairseq.checkpoints.adapter import Adapter
from guided_fairseq.checkpoints.array_files import read_plain_torch_file, read_safetensors
from guided_fairseq.checkpoints.places import checkpoint_file
from guided_fairseq.nn.tensors import arrays_of, as_tensor, tensors_of

TYPES = (torch.float, torch.half, torch.bfloat16)


def test_safetensors_of_each_type_and_at_any_offset(tmp_path):
    tensors = {str(kind): torch.randn(3, 5).to(kind) for kind in (*TYPES, torch.long, torch.bool)}
    content, file = safetensors.torch.save(tensors), tmp_path / "model.safetensors"
    size = int.from_bytes(content[:8], "little")
    # Older files, flan-t5-base among them, do not pad their header.
    header = (size + 1).to_bytes(8, "little") + content[8 : 8 + size] + b" "
    for stored in (content, header + content[8 + size :]):
        file.unlink(missing_ok=True)
        file.write_bytes(stored)
        torch.testing.assert_close(tensors_of(arrays := read_safetensors(file)), tensors)
        arrays["torch.float32"] += 1
        assert file.read_bytes() == stored
    (tmp_path / "cut").write_bytes(content[:-1])
    with pytest.raises(InputError, match="cut short"):
        read_safetensors(tmp_path / "cut")


@pytest.mark.parametrize("kind", TYPES)
def test_tensors_that_are_views_of_one_another(tmp_path, kind):
    whole = torch.randn(4, 6).to(kind)
    tensors = {"whole": whole, "turned": whole.T, "part": whole[1:, 2::2], "one": whole[3, 5]}
    torch.save(tensors, tmp_path / "file.pt")
    torch.testing.assert_close(tensors_of(read_plain_torch_file(tmp_path / "file.pt")), tensors)


@pytest.mark.parametrize("name", ["answer-writer", "checker"])
def test_a_bundled_adapter_is_read_as_torch_reads_it(name):
    (stored,) = torch.load(file := checkpoint_file(name)).values()
    changes = {key: [*map(as_tensor, parts)] for key, parts in Adapter.read(file).changes.items()}
    torch.testing.assert_close(changes, stored["changes"], atol=0, rtol=0)


def test_an_adapter_never_runs_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"guided_fairseq_adapter": Payload()}, tmp_path / "adapter.pt")
    with pytest.raises(InputError, match="could run code"):
        Adapter.read(tmp_path / "adapter.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("bytes_left", [0, 8])
def test_a_tensor_that_is_larger_than_its_numbers_is_refused(tmp_path, bytes_left):
    torch.save({"weight": torch.zeros(100)}, tmp_path / "whole.pt")
    whole = zipfile.ZipFile(tmp_path / "whole.pt")
    with whole, zipfile.ZipFile(tmp_path / "cut.pt", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: bytes_left if "/data/" in name else None])
    with pytest.raises(InputError, match="damaged"):
        read_plain_torch_file(tmp_path / "cut.pt")


def test_tied_weights_stay_one_tensor():
    tied = torch.zeros(4, 2)
    tensors = tensors_of(arrays_of({"a": tied, "b": tied, "part": tied[:2]}))
    assert tensors["a"] is tensors["b"] and tensors["part"].shape == (2, 2)
