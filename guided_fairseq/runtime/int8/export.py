"""Converts a Transformer into the graphs that `Int8Engine` or `Int8Encoder` runs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.bert import Bert
from guided_fairseq.nn.network import BOS, EOS, UNK
from guided_fairseq.nn.two_streams import TwoStreamNetwork
from guided_fairseq.runtime.int8.attention import Memory, Past, Rows
from guided_fairseq.runtime.int8.graph import Graph, Value, WeightFile
from guided_fairseq.runtime.int8.memories import FLOAT_PARTS, LEVEL_PARTS, OFFSETS, STREAMS
from guided_fairseq.runtime.int8.products import memory_zero, probe
from guided_fairseq.runtime.int8.rounding import Rounding, sample_inputs
from guided_fairseq.runtime.int8.sessions import PROBE, WEIGHTS_FILE, top_weight_level
from guided_fairseq.runtime.int8.tracing import tracer

_SAMPLE_TOKENS = 96


Write = Callable[[Any, Graph], dict[str, Value]]


@torch.no_grad()
def export(network: TwoStreamNetwork, folder: Path) -> None:
    """`network` is in fp32 on the CPU, and not training."""
    levels = type(memory_zero(top_weight_level(probe())))
    graphs: dict[str, Write] = {
        "shared": _shared,
        "source": lambda traced, graph: _memories(traced, graph, 0, "encoder_attn"),
        "guidance": lambda traced, graph: _memories(traced, graph, 1, "z_encoder_attn"),
        "step": lambda traced, graph: _step(traced, graph, levels),
    }
    _write(network, lambda: _run_on_random_words(network), graphs, folder)


@torch.no_grad()
def export_encoder(bert: Bert, head: Sequence[tuple[Tensor, Tensor]], folder: Path) -> None:
    """A row's output is the mean of its states, or what `head` makes of the first.

    `head` holds the weight and bias of each of a classifier's layers, which have tanh between them.
    """

    def write(traced: Any, graph: Graph) -> dict[str, Value]:
        tokens, segments = graph.input("tokens", np.int64), graph.input("segments", np.int64)
        states = traced.packed(tokens, segments, Rows(tokens, graph.input("is_token", np.int32)))
        states = states.op("Reshape", tokens.op("Shape").op("Concat", [-1], axis=0))
        if not head:
            return {"outputs": (graph.input("shares") @ states).reshape(0, -1)}
        outputs = states.op("Gather", np.int64(0), axis=1)
        for place, (weight, bias) in enumerate(head):
            outputs = (outputs.op("Tanh") if place else outputs) @ weight.T.numpy() + bias.numpy()
        return {"outputs": outputs}

    tokens = pad_rows(
        [[BOS, *_random_words(bert.config.vocabulary, bert.config.max_positions), EOS]]
    )
    _write(bert, lambda: bert(tokens), {"encoder": write}, folder)


def _write(
    network: nn.Module, run: Callable[[], object], graphs: dict[str, Write], folder: Path
) -> None:
    folder.mkdir(exist_ok=True)
    (folder / f"{PROBE}.onnx").write_bytes(probe())
    inputs = sample_inputs(network, run)
    total = sum(layer.weight.numel() for layer in inputs)
    bar = tqdm(None, "converting to int8, once", total, unit=" weights", unit_scale=True, delay=1)
    with bar, open(folder / WEIGHTS_FILE, "wb") as file:
        weights = WeightFile(file)
        traced = tracer(network, Rounding(inputs, top_weight_level(probe()), bar.update))
        for name, write in graphs.items():
            graph = Graph(weights, has_many_rows=name != "step")
            (folder / f"{name}.onnx").write_bytes(graph.serialized(write(traced, graph)))


def _random_words(vocabulary: int, positions: int) -> list[int]:
    count = min(_SAMPLE_TOKENS, positions - 2)
    draws = torch.rand(count, generator=torch.Generator().manual_seed(0))
    # Low ids are frequent words, and are drawn more often.
    return (UNK + min(2000, vocabulary - UNK) ** draws).long().tolist()


def _run_on_random_words(network: TwoStreamNetwork) -> None:
    config = network.config
    vocabulary = min(config.source_vocabulary, config.target_vocabulary)
    count = len(words := _random_words(vocabulary, config.max_positions))
    source, guidance = (pad_rows([[BOS, *part, EOS]]) for part in (words, words[: count // 3]))
    network(source, guidance, torch.tensor([0.5]), pad_rows([[EOS, BOS, *words[: count // 2]]]))


def _is_relative(network: Any) -> bool:
    return getattr(network.config, "positions", None) == "relative"


def _text(network: Any, graph: Graph) -> Rows:
    """The one row that an encoder's graph reads."""
    rows = Rows(graph.input("tokens", np.int64))
    if not _is_relative(network):
        return rows
    positions = rows.positions
    offsets = positions[None, None, :] - positions[None, :, None]
    return Rows(rows.tokens, bias=network.encoder.position_bias(offsets))


def _shared(network: Any, graph: Graph) -> dict[str, Value]:
    rows = _text(network, graph)
    return {"states": network.encode_shared(rows.tokens, rows)}


def _memories(network: Any, graph: Graph, top: int, attention: str) -> dict[str, Value]:
    rows = _text(network, graph)
    states = network.top_layers()[top](graph.input("states"), rows)
    layers = [getattr(layer, attention).remember(states) for layer in network.decoder.layers]
    return {part: _joined([layer[part][None,] for layer in layers], 0) for part in layers[0]}


def _step(network: Any, graph: Graph, levels: type) -> dict[str, Value]:
    tokens, positions = graph.input("tokens", np.int64), graph.input("positions", np.int64)
    strength, newest = graph.input("strength"), list[Value]()
    seatings = {
        stream: (
            graph.input(f"{stream}.seated_rows", np.int64),
            graph.input(f"{stream}.places", np.int64),
            graph.input(f"{stream}.hidden"),
        )
        for stream in ("past", *STREAMS)
    }
    if _is_relative(network):
        seated_rows, places, hidden = seatings["past"]
        bias = network.decoder.position_bias(graph.input(OFFSETS, np.int64))
        seatings["past"] = seated_rows, places, hidden + bias

    def inputs(stream: str, parts: dict[str, type], layer: int) -> tuple[dict, Value, Value, Value]:
        named = {part: graph.input(f"{stream}.{part}.{layer}", parts[part]) for part in parts}
        return named, *seatings[stream]

    past_parts: dict[str, type] = dict.fromkeys(LEVEL_PARTS, np.float32)
    memory_parts = dict.fromkeys(LEVEL_PARTS, levels) | dict.fromkeys(FLOAT_PARTS, np.float32)
    states = network.decoder.embed(tokens, positions)
    for index, layer in enumerate(network.decoder.layers):
        past = Past(*inputs("past", past_parts, index), newest)
        source, guidance = (Memory(*inputs(stream, memory_parts, index)) for stream in STREAMS)
        states = layer(states, past, source, guidance, strength)
    log_probs = network.decoder.logits(states).op("LogSoftmax")
    return {"log_probs": log_probs, "newest": _joined(newest, 1)}


def _joined(values: list[Value], axis: int) -> Value:
    return values[0].op("Concat", *values[1:], axis=axis)
