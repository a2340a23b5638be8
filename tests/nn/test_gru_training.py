"""The GRU's fast training paths against torch's own GRU and cross-entropy."""

import pytest
import torch
from test_gru_network import batch, padded, tiny
from torch.nn import functional as F
from torch.testing import assert_close

from guided_fairseq.nn.gru_layers import DropoutGRU
from guided_fairseq.nn.network import EOS, PAD


@pytest.mark.parametrize("length", [1, 6])
def test_the_steps_have_the_values_and_gradients_of_torchs_gru(length):
    torch.manual_seed(0)
    layer = DropoutGRU(5, 4, 0.0, 0.0, exact_masks=False).train()
    inputs = torch.randn(3, length, 5, requires_grad=True)
    hidden = torch.randn(3, 4, requires_grad=True)
    ours, theirs = layer(inputs, hidden), layer.gru(inputs, hidden[None])[0]
    assert_close(ours, theirs)
    leaves, weights = [inputs, hidden, *layer.parameters()], torch.randn_like(ours)
    assert_close(*(torch.autograd.grad(each, leaves, weights) for each in (ours, theirs)))


@pytest.mark.parametrize("guided", [False, True])
def test_the_copying_loss_is_the_cross_entropy_of_the_logits(guided):
    torch.manual_seed(0)
    network, (source, guidance, strength, previous) = tiny("copying", guided=guided), batch()
    inputs = (source, guidance if guided else None, strength, previous)
    target = padded([[4, 5, 7, 4, EOS], [12, 13, EOS], [9, 9, 16, EOS]])
    ours = network.copying_loss(*inputs, target)
    theirs = F.cross_entropy(network(*inputs).mT, target, ignore_index=PAD, reduction="sum")
    assert_close(ours, theirs)
    weights = list(network.parameters())
    assert_close(*(torch.autograd.grad(each, weights) for each in (ours, theirs)))
