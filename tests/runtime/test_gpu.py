"""The CUDA paths against the CPU's: on a GPU if there is one, and else on a stand-in for it.

Nothing here downloads.
"""

import json

import pytest
import torch
from pretend_gpu import pretend_gpu
from random_network import best, gradients, inputs, random_network, rows, search
from toy_task import FUSED, ROOT, TINY, read_rows

from guided_fairseq import Summarizer
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.nn.acceleration import recompute_activations
from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.nn.fused_loss import projected_loss
from guided_fairseq.nn.transformer import GuidedTransformer
from guided_fairseq.predictors.loading import load_extractor

STORED = ROOT / "tests/stored/v1"
ROWS = read_rows(STORED / "guided.jsonl")[:3]
IS_REAL = torch.cuda.is_available()
on_a_real_gpu = pytest.mark.skipif(not IS_REAL, reason="needs a GPU")


@pytest.fixture
def stand_in():
    """For the tests that look at the calls which it records."""
    if IS_REAL:
        pytest.skip("the stand-in is for machines without a GPU")
    with pretend_gpu() as gpu:
        yield gpu


@pytest.fixture
def gpu(request):
    if not IS_REAL:
        request.getfixturevalue("stand_in")


@pytest.fixture
def train(fairseq, toy, tmp_path, caplog):
    """Runs fairseq-train, and returns each update's loss."""

    def run(*flags, updates=3):
        caplog.clear()
        with caplog.at_level("INFO"), pytest.MonkeyPatch.context() as patch:
            if "--cpu" in flags:  # fairseq would still clip the gradients on a GPU that it sees
                patch.setattr(torch.cuda, "is_available", lambda: False)
            fairseq(
                *("train", toy.bin, *(flag for flag in TINY if flag != "--cpu"), "--no-save"),
                *("--save-dir", tmp_path, "--max-update", updates, "--distributed-world-size", 1),
                *("--log-format", "json", "--log-interval", 1, "--batch-size", 8, *flags),
            )
        logs = [each.message for each in caplog.records if each.name == "train_inner"]
        return [float(json.loads(log)["loss"]) for log in logs]

    return run


def test_a_tensor_left_on_the_cpu_is_refused(gpu):
    with pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2, device="cuda")[:2].exp() + torch.ones(2)
    with pytest.raises(TypeError, match="to numpy"):
        torch.ones(2).cuda().numpy()


def test_the_search_equals_the_cpus(gpu):
    sources = rows(*range(8))
    streams = sources + sources[:3], rows(*[3] * 11)
    on_gpu = search(random_network().cuda(), *streams)
    assert best(on_gpu) == best(search(random_network(), *streams))


def loss_gradient(network, device):
    """In bf16 on a GPU, and in fp32 on a CPU."""
    batch = inputs(device)
    with torch.autocast(device, torch.bfloat16, device == "cuda"):
        states, weight = network.features(*batch)
        loss, _ = projected_loss(states.flatten(0, 1), weight, batch[-1].flatten(), 0.1)
    loss.backward()
    return torch.cat([each.flatten().cpu() for each in gradients(network).values()])


@pytest.mark.parametrize("recomputed", [False, True])
def test_flash_attention_and_the_fused_loss_have_the_cpus_gradients(gpu, recomputed):
    def gradient(device):
        torch.manual_seed(0)
        config = TransformerConfig(12, 128, 2, 2, 2, 2, 64, 64)
        network = GuidedTransformer(config).eval().to(device)
        if recomputed:
            recompute_activations(network)
        return loss_gradient(network, device)

    exact = gradient("cpu")
    assert 0 < (gradient("cuda") - exact).norm() < 0.05 * exact.norm()


@pytest.fixture
def model(request, tmp_path):
    """A stored checkpoint, or a small random model of that family."""
    from small_families import KINDS, save_family

    name = request.param
    return save_family(name, tmp_path) if name in KINDS else STORED / f"{name}.pt"


FAMILIES = [pytest.param(name, marks=pytest.mark.slow) for name in ("flan", "mbart", "pegasus")]


@pytest.mark.parametrize("model", FAMILIES, indirect=True)
def test_each_family_has_the_cpus_gradients(model, gpu):
    def gradient(device):
        network = load_checkpoint(model).network().eval().to(device)
        recompute_activations(network)
        return loss_gradient(network, device)

    exact = gradient("cpu")
    assert 0 < (gradient("cuda") - exact).norm() < 0.2 * exact.norm()


@pytest.mark.parametrize(
    "model", ["guided_bart", "guided_bert_abs", "gru_copy", *FAMILIES], indirect=True
)
def test_each_network_writes_what_it_does_on_a_cpu(model, gpu):
    def summaries(device, precision):
        loaded = Summarizer.from_pretrained(model, device=device, precision=precision)
        texts, guidances = ([row[role] for row in ROWS] for role in ("source", "guidance"))
        return loaded.summarize(texts, raw=True, guidance=guidances, beam=2, min_len=2, max_len=5)

    assert summaries("cuda", "fp32") == summaries("cpu", "fp32")
    assert all(summaries("cuda", "bf16"))


@pytest.mark.parametrize("model", ["bert_ext", "match_sum"], indirect=True)
def test_each_extractor_selects_what_it_does_on_a_cpu(model, gpu):
    texts = [row["source"] for row in ROWS]
    on_gpu, on_cpu = (load_extractor(model, device) for device in ("cuda", "cpu"))
    assert on_gpu.select(texts) == on_cpu.select(texts)


@pytest.mark.parametrize(
    "options",
    [
        {"precision": "fp16"},
        {"precision": "bf16"},
        pytest.param({"precision": "bf16", "compile": True}, marks=on_a_real_gpu),
    ],
)
def test_decoding_in_16_bits_solves_the_toy_task(toy, gpu, options):
    rows = read_rows(toy.test)[:40]
    model = Summarizer.from_pretrained(toy.checkpoint, device="cuda", **options)
    found = model.stream(((row["source"], row["guidance"]) for row in rows), raw=True)
    assert sum(summary == row["target"] for summary, row in zip(found, rows, strict=True)) >= 38


# BERT's 12 heads suit flash attention at this width, and the 8 of the layers above it do not.
BERT_ABS = "--arch guided_bert_abs --encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 96"
BERT_ABS += " --encoder-ffn-embed-dim 16 --decoder-ffn-embed-dim 16 --bert-dropout 0"


@pytest.mark.slow
@pytest.mark.xdist_group("toy")
@pytest.mark.parametrize(
    ("network", "fast"),
    [
        ("--eval-rouge", "--precision bf16 --checkpoint-activations"),
        ("", "--fp16 --fp16-init-scale 4"),
        (BERT_ABS, "--precision bf16"),
        ("--arch gru_copy", "--precision bf16"),
        pytest.param("", "--amp --amp-init-scale 4", marks=on_a_real_gpu),
        pytest.param("", "--precision bf16 --compile", marks=on_a_real_gpu),
    ],
)
def test_training_has_the_losses_of_fp32_on_a_cpu(train, gpu, network, fast):
    flags = [*FUSED, *network.split(), "--dropout", 0, "--summary-settings", '{"max_len": 4}']
    expected = train(*flags, "--cpu", "--disable-validation")
    assert len(expected) == 3
    assert train(*flags, *fast.split()) == pytest.approx(expected, rel=0.02)


@pytest.mark.slow
@pytest.mark.xdist_group("toy")
def test_training_takes_flash_attention_and_never_cudnns(train, stand_in):
    train("--precision", "bf16", "--checkpoint-activations", updates=1)
    assert set(stand_in.attention_calls) == {(True, False), (False, False)}
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_decoding_takes_flash_attention_and_never_cudnns(stand_in):
    model = Summarizer.from_pretrained(STORED / "guided_bart.pt", device="cuda", precision="bf16")
    model.summarize(ROWS[0]["source"], raw=True, max_len=3)
    assert set(stand_in.attention_calls) == {(True, False), (False, False)}
    assert torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize(
    ("autocast", "expected"), [(torch.bfloat16, torch.float), (torch.half, torch.half)]
)
def test_the_gru_runs_in_fp16_only_where_the_loss_is_scaled(gpu, autocast, expected):
    network, found = load_checkpoint(STORED / "gru_copy.pt").network().cuda().train(), set()
    for layer in network.modules():
        if isinstance(layer, torch.nn.GRU):
            layer.register_forward_hook(lambda _, __, output: found.add(output[0].dtype))
    with torch.autocast("cuda", autocast):
        network(*inputs("cuda"))
    assert found == {expected}


@pytest.mark.parametrize(
    "arguments",
    [
        ["summarize", "--raw", "--model", STORED / "guided_bart.pt"],
        ["guide", "sentences", "--model", STORED / "bert_ext.pt"],
    ],
)
def test_a_full_gpu_is_one_message(stand_in, gsum, arguments):
    stand_in.is_full = True
    error = gsum(*arguments, STORED / "guided.jsonl", "--device", "cuda", status=2).err
    assert "does not fit in the free memory of the device cuda:0" in error
    assert "--device cpu" in error
