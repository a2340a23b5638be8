"""The GRU network against the paper's sizes, torch's own GRU and the contract of `Network`."""

from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torch.testing import assert_close

from guided_fairseq.nn.gru import PRESETS, GRUAttention
from guided_fairseq.nn.gru_layers import BidirectionalGRU, DropoutGRU, add_copies
from guided_fairseq.nn.network import EOS, PAD

VOCABULARY = 20
SOURCES = [[4, 5, 6, 4, 5, 7, 8, EOS], [EOS], [9, 9, 10, EOS]]
GUIDANCES = [[5, 11, EOS], [12, 13, 14, 15, EOS], [EOS]]
PREVIOUS = [[EOS, 4, 5, 7, 4], [EOS, 12, 13], [EOS, 9, 9, 16]]
STRENGTH = torch.tensor([1.0, 0.5, 0.0])


def padded(rows):
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=PAD)


def batch():
    return padded(SOURCES), padded(GUIDANCES), STRENGTH, padded(PREVIOUS)


def tiny(preset, **changes):
    sizes = {"embedding_size": 12, "encoder_units": 8, "attention_size": 6, "guided": True}
    sizes |= {"source_vocabulary": VOCABULARY, "target_vocabulary": VOCABULARY}
    return GRUAttention(replace(PRESETS[preset], **sizes | changes)).eval()


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture(params=PRESETS)
def network(request, seed):
    return tiny(request.param)


def test_the_paper_preset_has_the_papers_sizes():
    network = GRUAttention(PRESETS["paper"])
    layers = [module for module in network.modules() if isinstance(module, DropoutGRU)]
    sizes = [(layer.gru.input_size, layer.gru.hidden_size) for layer in layers]
    assert sizes == [(200, 200)] * 2 + [(400, 200)] * 4 + [(200, 400)]
    assert {(layer.dropout, layer.recurrent_dropout) for layer in layers} == {(0.4, 0.4)}
    assert network.source.attention.energy is not None
    # The four are fairseq's special tokens.
    assert network.embedding.num_embeddings == 10_000 + 4
    assert network.target_embedding.num_embeddings == network.output.out_features == 4_000 + 4
    assert not list(network.guidance_parameters())


def test_the_encoder_equals_torchs_packed_bidirectional_gru():
    ours = BidirectionalGRU(*(DropoutGRU(5, 4, 0.0, 0.0, False) for _ in range(2)))
    theirs = nn.GRU(5, 4, batch_first=True, bidirectional=True)
    leftward = {f"{name}_reverse": value for name, value in ours.leftward.gru.state_dict().items()}
    theirs.load_state_dict(ours.rightward.gru.state_dict() | leftward)
    inputs, lengths = torch.randn(3, 6, 5), torch.tensor([6, 1, 4])
    packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
    expected, _ = pad_packed_sequence(theirs(packed)[0], batch_first=True)
    real = torch.arange(6) < lengths[:, None]
    assert_close(ours(inputs, lengths)[real], expected[real])


def test_the_decoder_starts_from_the_encoders_last_states():
    network, last = tiny("paper"), []
    for gru in network.source.layers[-1].children():
        gru.gru.register_forward_hook(lambda module, inputs, output: last.append(output[1][0]))
    state = network.start(padded(SOURCES[:1]), None, STRENGTH[:1], beams=1, steps=1)
    assert_close(state.hidden[:, 0], torch.cat(last, -1))


def test_both_dropout_forms_agree_on_one_row():
    fused, exact = (DropoutGRU(16, 16, 0.4, 0.4, exact_masks) for exact_masks in (False, True))
    exact.load_state_dict(fused.state_dict())
    inputs, hidden, results = torch.randn(1, 7, 16), torch.randn(1, 16), []
    for layer in (fused, exact):
        torch.manual_seed(1)
        states = layer(inputs, hidden)
        results.append((states, torch.autograd.grad(states.sum(), list(layer.parameters()))))
    assert_close(*results)
    # A unit that is hidden for the whole sequence leaves its weights without a gradient.
    for gradient in results[0][1][:2]:
        assert 0 < (gradient == 0).all(0).sum() < gradient.size(1)


@pytest.mark.parametrize("exact_masks", [False, True])
def test_only_exact_masks_differ_between_rows_and_neither_outlasts_training(exact_masks):
    layer = DropoutGRU(5, 16, 0.0, 0.4, exact_masks)
    inputs = torch.randn(1, 7, 5).expand(2, -1, -1)
    plain, dropped = layer.gru(inputs)[0], layer(inputs)
    assert not torch.allclose(dropped, plain, atol=1e-4)
    assert torch.allclose(dropped[0], dropped[1], atol=1e-6) != exact_masks
    assert_close(layer.eval()(inputs), plain)


def test_padding_never_changes_a_result(network):
    together = network(*batch())
    for row, previous in enumerate(PREVIOUS):
        source, guidance = padded([SOURCES[row]]), padded([GUIDANCES[row]])
        alone = network(source, guidance, STRENGTH[[row]], padded([previous]))
        assert_close(together[row, : len(previous)], alone[0])


@pytest.mark.parametrize("guided", [False, True])
def test_steps_equal_forward_while_beams_and_documents_move(network, guided):
    source, guidance, strength, _ = batch()
    guidance = guidance if guided else None
    state = network.start(source, guidance, strength, beams=2, steps=6)
    documents, written = torch.arange(3), torch.full((3, 2, 1), EOS)
    for step in range(6):
        logits = network.step(written[..., -1], state)
        for beam in range(2):
            guide = guidance[documents] if guided else None
            whole = network(source[documents], guide, strength[documents], written[:, beam])
            assert_close(logits[:, beam], whole[:, -1])
        parents = torch.randint(2, (len(documents), 2))
        state.follow(parents)
        written = written[torch.arange(len(documents))[:, None], parents]
        if step == 2:
            kept = torch.tensor([2, 0, 0, 1])
            state.select(kept)
            documents, written = documents[kept], written[kept]
        written = torch.cat([written, torch.randint(4, 7, (len(documents), 2, 1))], -1)


def test_strength_gates_each_row(network):
    source, _, strength, previous = batch()
    guided = network(source, padded([[5, 9, 17, EOS]] * 3), strength, previous)
    unguided = network(source, None, strength, previous)
    same = [torch.allclose(*pair, atol=1e-5) for pair in zip(guided, unguided, strict=True)]
    assert same == [False, False, True]


def test_unguided_rows_touch_all_but_the_guidance_parameters(network):
    source, _, strength, previous = batch()
    network(source, None, strength, previous).sum().backward()
    untouched = {value for value in network.parameters() if value.grad is None}
    assert untouched == set(network.guidance_parameters()) != set()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("exact_masks", [False, True])
@pytest.mark.parametrize("bf16", [False, True])
def test_logits_and_every_gradient_are_finite(preset, exact_masks, bf16):
    network = tiny(preset, exact_masks=exact_masks, recurrent_dropout=0.4).train()
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        logits = network(*batch())
    logits.float().log_softmax(-1).mean().backward()
    assert logits.isfinite().all()
    assert all(value.grad.isfinite().all() for value in network.parameters())


def test_a_network_cast_to_bf16_searches_like_the_original(network):
    def first_step():
        state = network.start(*batch()[:3], beams=2, steps=1)
        return network.step(torch.full((3, 2), EOS), state).float()

    expected = first_step()
    network.bfloat16()
    assert_close(first_step(), expected, atol=0.2, rtol=0)


def test_source_attention_is_a_distribution_over_real_tokens(network):
    weights = network.source_attention(*batch())
    assert_close(weights.sum(-1), torch.ones(3, 5))
    assert torch.equal(weights > 0, (padded(SOURCES) != PAD)[:, None].expand(3, 5, 8))


def test_copying_equals_the_dense_sum_in_value_and_gradient():
    tokens = padded(SOURCES)
    inputs = [torch.randn(3, 5, size, requires_grad=True) for size in (VOCABULARY, 8)]
    generated, copied = inputs
    dense = (generated.exp() + copied.exp() @ F.one_hot(tokens, VOCABULARY).float()).log()
    sparse = add_copies(generated, tokens, copied)
    assert_close(sparse, dense)
    pull = torch.randn_like(dense)
    assert_close(*(torch.autograd.grad(result, inputs, pull) for result in (sparse, dense)))


def test_it_learns_to_copy_tokens_that_training_never_showed():
    network = tiny("copying", source_vocabulary=400, target_vocabulary=400, dropout=0.0).train()
    optimizer = torch.optim.Adam(network.parameters(), lr=0.02)

    def first_three(low, high):
        source = F.pad(torch.randint(low, high, (32, 6)), (0, 1), value=EOS)
        logits = network(source, None, torch.zeros(32), F.pad(source[:, :2], (1, 0), value=EOS))
        return logits, source[:, :3]

    for _ in range(60):
        logits, target = first_three(4, 200)
        optimizer.zero_grad()
        F.cross_entropy(logits.mT, target).backward()
        optimizer.step()
    logits, target = first_three(200, 400)
    assert (logits.argmax(-1) == target).float().mean() > 0.9


def test_copying_refuses_separate_vocabularies():
    with pytest.raises(ValueError, match="joined dictionary"):
        tiny("copying", target_vocabulary=21)
