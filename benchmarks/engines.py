"""One real guided decoder step of bart-large-cnn on each engine that could run it.

pip install ".[engines]" && GSUM_DATA=... python benchmarks/engines.py WORK

Every graph is exported from the network in `nn/`, for fixed shapes, which flatters the engines.
"""

import argparse
import copy
import statistics
from collections.abc import Callable
from pathlib import Path

import torch
from measuring import BEAM, corpus_rows, hardware, seconds
from tabulate import tabulate
from torch import Tensor, nn

from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.guidance.sentences import oracle_sentences
from guided_fairseq.nn.attention import Memory
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.network import BOS, EOS
from guided_fairseq.runtime.allocator import keep_freed_memory
from guided_fairseq.runtime.precision import copy_for_inference
from guided_fairseq.summarizing.options import DEFAULT_MODEL

SOURCE, GUIDANCE, WRITTEN = 800, 90, 30  # tokens
Inputs = tuple[Tensor, ...]
Run = Callable[[], object]  # one step, which gives its logits


class Step(nn.Module):
    """The decoder's step as a function of tensors alone. It also gives the new keys and values."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.decoder = network.decoder

    def forward(
        self, tokens: Tensor, position: Tensor, strength: Tensor, visible: Tensor, *kept: Tensor
    ) -> Inputs:
        states, added = self.decoder.embed(tokens, position), []
        for index, layer in enumerate(self.decoder):
            past, source, guidance = (
                Memory(*kept[at : at + 2]) for at in range(6 * index, 6 * index + 6, 2)
            )

            def extend(newest: Memory, past: Memory = past) -> Memory:
                new = [part.to(past.keys.dtype) for part in (newest.keys, newest.values)]
                added.extend(new)
                keys, values = (
                    torch.cat([past.keys, new[0]], 2),
                    torch.cat([past.values, new[1]], 2),
                )
                return Memory(keys, values, visible)

            states = layer(states, extend, source, guidance, strength)
        return self.decoder.logits(states), *added


def real_inputs(network: nn.Module, encode: Callable[[str], list[int]], documents: int) -> Inputs:
    """Part of the way through the references. Each beam has reached another of their tokens."""
    streams = []
    for row in corpus_rows("cnn/valid"):
        guidance = " ".join(oracle_sentences(row.source, row.target or "", 3, fill=True))
        ids = [encode(text) for text in (row.source, guidance, row.target or "")]
        if all(
            len(own) > size
            for own, size in zip(ids, (SOURCE, GUIDANCE, WRITTEN + BEAM), strict=True)
        ):
            streams.append(ids)
        if len(streams) == documents:
            break
    source, guidance = (
        pad_rows([[BOS, *ids[stream][: size - 2], EOS] for ids in streams])
        for stream, size in enumerate((SOURCE, GUIDANCE))
    )
    written, strength = (
        pad_rows([[EOS, BOS, *ids[2]] for ids in streams]),
        torch.full((documents,), 0.5),
    )
    state = network.start(source, guidance, strength, BEAM, WRITTEN)
    for position in range(WRITTEN):
        network.step(written[:, position, None].expand(-1, BEAM), state)
    layers = zip(state._past, state.source, state.guidance, strict=True)
    kept = [part for layer in layers for each in layer for part in (each.keys, each.values)]
    visible = torch.eye(BEAM, dtype=torch.bool).repeat(documents, 1, 1, WRITTEN + 1)
    tokens = written[:, WRITTEN : WRITTEN + BEAM].contiguous()
    return tokens, torch.tensor([WRITTEN]), strength, visible, *kept


def halved(inputs: Inputs) -> Inputs:
    return *inputs[:4], *(part.bfloat16() for part in inputs[4:])


def eager(network: nn.Module, inputs: Inputs, work: Path) -> Run:
    step, inputs = Step(copy_for_inference(network, "int8", torch.device("cpu"))), halved(inputs)
    return lambda: step(*inputs)[0]


def ahead_of_time(network: nn.Module, inputs: Inputs, work: Path) -> Run:
    step, inputs, file = copy.deepcopy(Step(network)).bfloat16(), halved(inputs), work / "step.pt2"
    with torch._inductor.config.patch(freezing=True):
        torch._inductor.aoti_compile_and_package(
            torch.export.export(step, inputs), package_path=str(file)
        )
    compiled = torch._inductor.aoti_load_package(str(file))
    return lambda: compiled(*inputs)[0]


def exported(network: nn.Module, inputs: Inputs, work: Path) -> Path:
    if not (file := work / "step.onnx").exists():
        torch.onnx.export(Step(network).eval(), inputs, file, dynamo=False, opset_version=20)
    return file


def onnx_runtime(network: nn.Module, inputs: Inputs, work: Path) -> Run:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    file = work / "step.int8.onnx"
    quantize_dynamic(exported(network, inputs, work), file, ["MatMul"], per_channel=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(file, options)
    feed = {
        each.name: part.numpy() for each, part in zip(session.get_inputs(), inputs, strict=True)
    }
    return lambda: session.run(None, feed)[0]


def openvino(network: nn.Module, inputs: Inputs, work: Path) -> Run:
    import nncf
    import openvino

    core = openvino.Core()
    model = nncf.compress_weights(core.read_model(exported(network, inputs, work)))
    options = {"INFERENCE_NUM_THREADS": torch.get_num_threads()}
    request = core.compile_model(model, "CPU", options).create_infer_request()
    feed = [part.numpy() for part in inputs]
    return lambda: request.infer(feed, share_inputs=True, share_outputs=True)[0]


ENGINES = {
    "Eager torch, int8 (the default)": eager,
    "ONNX Runtime, dynamic int8": onnx_runtime,
    "OpenVINO, int8 weights": openvino,
    "Ahead-of-time torch, bf16": ahead_of_time,
}


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--documents", type=int, default=1)
    parser.add_argument("--skip", nargs="*", default=[], help="the first words of engines' names")
    args = parser.parse_args()
    (work := args.work / str(args.documents)).mkdir(parents=True, exist_ok=True)
    keep_freed_memory()
    checkpoint = load_checkpoint(DEFAULT_MODEL)
    network = checkpoint.network().requires_grad_(False)
    inputs = real_inputs(network, checkpoint.card.tokenizer.encode_source, args.documents)
    exact = Step(network)(*inputs)[0].log_softmax(-1)
    names = [name for name in ENGINES if not name.startswith(tuple(args.skip))]
    runs = {name: ENGINES[name](network, inputs, work) for name in names}
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(5):  # in turn, since the machine's speed drifts
        for name, run in runs.items():
            times[name] += [seconds(run) for _ in range(15)][5:]
    table = []
    for name, run in runs.items():
        found = torch.as_tensor(run()).float().log_softmax(-1)
        divergence = (exact.exp() * (exact - found)).sum(-1).mean()
        table.append([name, 1000 * statistics.median(times[name]), float(divergence)])
    columns = [f"{hardware()}, {args.documents * BEAM} rows", "ms a step", "KL from fp32"]
    print(tabulate(table, columns, "github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
