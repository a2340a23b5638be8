"""The CUDA paths against the CPU's. Nothing here downloads."""

import pytest
import torch
from random_network import best, gradients, inputs, random_network, rows, search
from toy_task import FUSED, PLUGIN, TINY, read_rows

from guided_fairseq import Summarizer
from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.nn.fused_loss import projected_loss
from guided_fairseq.nn.transformer import GuidedTransformer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_the_search_equals_the_cpus():
    streams = rows(*range(16)), rows(*[3] * 16)
    on_gpu = search(random_network().cuda(), *streams)
    assert best(on_gpu) == best(search(random_network(), *streams))


def test_flash_attention_and_the_fused_loss_have_the_cpus_gradients():
    def gradient(device):
        torch.manual_seed(0)
        config = TransformerConfig(12, 128, 2, 2, 2, 2, 64, 64)
        network, batch = GuidedTransformer(config).eval().to(device), inputs(device)
        with torch.autocast(device, torch.bfloat16, device == "cuda"):
            states, weight = network.features(*batch)
            projected_loss(states.flatten(0, 1), weight, batch[-1].flatten(), 0.1)[0].backward()
        return torch.cat([each.flatten().cpu() for each in gradients(network).values()])

    exact = gradient("cpu")
    assert (gradient("cuda") - exact).norm() < 0.05 * exact.norm()


@pytest.mark.parametrize("options", [{"precision": "fp16"}, {"precision": "bf16", "compile": True}])
def test_decoding(toy, options):
    rows = read_rows(toy.test)
    model = Summarizer.from_pretrained(toy.checkpoint, device="cuda", **options)
    found = model.stream((row["source"], row["guidance"]) for row in rows)
    assert sum(summary == row["target"] for summary, row in zip(found, rows, strict=True)) >= 190


@pytest.mark.parametrize(
    "flags", [["--precision", "bf16", "--compile", *FUSED], ["--fp16", *FUSED], ["--amp"]]
)
def test_training(toy, command, tmp_path, flags):
    on_gpu = [flag for flag in TINY if flag != "--cpu"]
    command(
        *("fairseq-train", toy.bin, *PLUGIN, *on_gpu, *flags, "--save-dir", tmp_path),
        *("--finetune-from-model", toy.checkpoint, "--lr", 1e-5, "--max-update", 20),
    )
    model = Summarizer.from_pretrained(tmp_path, precision="bf16", device="cuda")
    assert model.summarize("cat dog owl pig ram rat", guidance="owl ram") == "cat owl ram"
