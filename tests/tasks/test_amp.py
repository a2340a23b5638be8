"""fairseq's --amp, with torch's own scaler on a CPU in the place of CUDA's."""

import importlib
from types import SimpleNamespace

import pytest
import torch


@pytest.mark.parametrize("fused", [False, True])
def test_gradients_are_unscaled_once(monkeypatch, fused):
    importlib.import_module("guided_fairseq.models")
    from fairseq.optim import AMPOptimizer, FairseqOptimizer

    monkeypatch.setattr(
        torch.cuda.amp, "GradScaler", lambda **it: torch.amp.GradScaler("cpu", **it)
    )
    weight, plain = torch.nn.Parameter(torch.zeros(1)), FairseqOptimizer(None)
    plain._optimizer = torch.optim.SGD([weight], lr=1, fused=fused)
    common = SimpleNamespace(fp16_init_scale=128, min_loss_scale=1e-4)
    optimizer = AMPOptimizer(SimpleNamespace(optimizer=None, common=common), [weight], plain)
    optimizer.backward(3 * weight.sum())
    assert optimizer.clip_grad_norm(0) == 3
    optimizer.step()
    assert weight.item() == -3
