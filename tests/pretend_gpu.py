"""A stand-in for a CUDA device, so that our code takes its GPU branches on any machine.

Tensors stay on the CPU with their real values, since packing and the search read them, which fake
and meta tensors do not allow. The stand-in marks those that were sent to "cuda", answers for their
device, and refuses what a GPU would. It copies a few of torch's rules, and runs no CUDA kernel.
"""

import sys
from contextlib import contextmanager
from itertools import pairwise
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor
from torch.nested._internal import sdpa as jagged
from torch.nn import functional
from torch.nn.attention import SDPBackend
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

GPU, CPU = torch.device("cuda", 0), torch.device("cpu")
_ANSWERS = {"device": GPU, "is_cuda": True, "is_cpu": False}
# Those of ATen/autocast_mode.h that we use: CUDA's autocast runs them in fp32, unlike the CPU's.
_IN_FP32 = {"layer_norm", "rms_norm", "softmax", "log_softmax", "exp", "log", "log1p", "rsqrt"}
_IN_FP32 |= {"pow", "sum", "cumsum"}
# These compare the devices of our tensors with those of tensors that torch made for itself.
_SEE_THE_CPU = ("torch.nested", "torch.utils.checkpoint")
_MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "__set__"}


def _storage(tensor):
    return getattr(tensor, "_values" if tensor.is_nested else "", tensor).untyped_storage()


def _is_on_gpu(tensor):
    return not tensor.is_mkldnn and getattr(_storage(tensor), "is_on_gpu", False)


def _tensors(*values):
    return [each for each in tree_leaves(values) if isinstance(each, Tensor)]


def _marked(result):
    for tensor in _tensors(result):
        _storage(tensor).is_on_gpu = True
    return result


def _is_cuda(device):
    return isinstance(device, int) or str(device).startswith("cuda")


class PretendGpu(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.attention_calls = []  # of each: whether it was jagged, and whether cuDNN was allowed
        self.is_full, self.has_kernels = False, True
        self._is_in_backward = False

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        if name == "__get__" and func.__self__.__name__ in _ANSWERS:
            asker = sys._getframe(1).f_globals["__name__"]
            is_told = _is_on_gpu(args[0]) and not asker.startswith(_SEE_THE_CPU)
            return _ANSWERS[func.__self__.__name__] if is_told else func(*args)
        if func is Tensor.backward:
            return self._backward(args[0])
        if func in (Tensor.to, Tensor.cuda, Tensor.cpu):
            return self._move(name, *args, **kwargs)
        tensors = _tensors(args, kwargs)
        if (device := kwargs.get("device")) is not None and name != "_parse_to":
            result = func(*args, **kwargs | {"device": CPU if _is_cuda(device) else device})
            return self._placed(result, _is_cuda(device), name == "as_tensor")
        if not any(map(_is_on_gpu, tensors)):
            return func(*args, **kwargs)
        self._check(name, args, tensors)
        if name == "unique" and kwargs.get("dim") is not None:
            raise NotImplementedError("Apple's GPUs lack aten::unique_dim in torch 2.6")
        if name == "scaled_dot_product_attention":
            allowed = torch.backends.cuda.cudnn_sdp_enabled()
            self.attention_calls.append((args[0].is_nested, allowed))
        result = self._with_autocast(func, name, args, kwargs)
        return result if name in _MAY_MIX else _marked(result)

    def _check(self, name, args, tensors):
        if not self.has_kernels:
            raise RuntimeError("CUDA error: no kernel image is available for execution\nMore.")
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        # A GPU's tensor takes indices from the CPU. Gradients, which torch makes, bear no mark.
        if name in ("__getitem__", "__setitem__") and _is_on_gpu(args[0]):
            return
        if name in _MAY_MIX or self._is_in_backward:
            return
        if any(
            each.is_cpu and each.dim() and each.numel() and not _is_on_gpu(each) for each in tensors
        ):
            raise RuntimeError(f"{name} found two devices, cuda:0 and cpu")

    def _with_autocast(self, func, name, args, kwargs):
        if not torch.is_autocast_enabled("cuda") or not (name in _IN_FP32 or name == "gru"):
            return func(*args, **kwargs)
        # ATen/cudnn/AutocastRNN.cpp casts to fp16, whichever type autocast was given.
        dtype = torch.half if name == "gru" else torch.float
        args = tree_map_only(Tensor, lambda t: t.to(dtype) if t.is_floating_point() else t, args)
        with torch.autocast("cpu", enabled=False):
            return func(*args, **kwargs)

    def _move(self, name, tensor, *args, **kwargs):
        device, dtype = torch.device(name) if name != "to" else None, None
        if name == "to":
            is_copy = kwargs.pop("copy", False)
            args, kwargs = tree_map_only(lambda n: type(n) is int, lambda _: GPU, (args, kwargs))
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
            tensor = _marked(tensor.clone()) if is_copy and _is_on_gpu(tensor) else tensor
        is_on_gpu = _is_on_gpu(tensor) if device is None else _is_cuda(device)
        if args and isinstance(args[0], Tensor):
            is_on_gpu = _is_on_gpu(args[0])
        moved = tensor.to(dtype or tensor.dtype, copy=is_on_gpu != _is_on_gpu(tensor))
        return self._placed(moved, is_on_gpu)

    def _placed(self, result, is_on_gpu, may_be_shared=False):
        if not is_on_gpu:
            return result
        if self.is_full and result.numel():
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB.")
        return _marked(result.clone() if may_be_shared else result)

    def _backward(self, loss):
        """With the stand-in still on, for the layers that are computed again."""
        self._is_in_backward = True
        try:
            with self:
                torch.autograd.graph._engine_run_backward(
                    (loss,), (torch.ones_like(loss),), False, False, (), True, accumulate_grad=True
                )
        finally:
            self._is_in_backward = False


def _flash_attention(queries, keys, values, starts, _, longest, __, dropout, *___, scale):
    """Takes what the kernel does: `[tokens, heads, size]` in 16 bits, and where each row starts."""
    assert queries.dtype in (torch.half, torch.bfloat16)
    assert starts.dtype == torch.int32 and longest == starts.diff().max()
    reads = [
        functional.scaled_dot_product_attention(
            *(part[start:end].transpose(0, 1) for part in (queries, keys, values)),
            dropout_p=dropout,
            scale=scale,
        ).transpose(0, 1)
        for start, end in pairwise(starts.tolist())
    ]
    return torch.cat(reads), None, None, None, None


@contextmanager
def pretend_gpu():
    def on_the_cpu(function):
        """Autocast for "cuda" becomes the CPU's."""

        def call(*args, **kwargs):
            args, kwargs = tree_map_only(
                str, lambda text: text.replace("cuda", "cpu"), (args, kwargs)
            )
            return function(*args, **kwargs)

        return call

    card = SimpleNamespace(name="pretend", major=9, minor=0, total_memory=2**30)
    answers = {"is_available": True, "is_bf16_supported": True, "device_count": 1}
    answers |= {"current_device": 0, "get_device_properties": card, "get_device_capability": (9, 0)}
    answers |= {"max_memory_allocated": 0, "reset_peak_memory_stats": None, "empty_cache": None}
    answers |= {"manual_seed": None, "manual_seed_all": None, "_lazy_init": None}
    answers |= {"get_rng_state": None, "set_rng_state": None, "set_device": None}
    with pytest.MonkeyPatch.context() as patch, PretendGpu() as gpu:
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        patch.setattr(torch.autocast, "__init__", on_the_cpu(torch.autocast.__init__))
        for name in ("is_autocast_enabled", "get_autocast_dtype"):
            patch.setattr(torch, name, on_the_cpu(getattr(torch, name)))
        patch.setattr(jagged, "_select_sdp_backend", lambda *_: SDPBackend.FLASH_ATTENTION)
        patch.setattr(torch.ops.aten, "_flash_attention_forward", _flash_attention)
        yield gpu
