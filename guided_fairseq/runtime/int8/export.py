"""Converts a Transformer's weights into the graphs that `Int8Engine` or `Int8Encoder` runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from guided_fairseq.nn.configs import BertAbsConfig, BertConfig, TransformerConfig
from guided_fairseq.runtime.int8.attention import Attention, Memory, Past, Rows, Seating
from guided_fairseq.runtime.int8.calibration import Calibration, random_words
from guided_fairseq.runtime.int8.graph import Graph, Value, WeightFile, joined
from guided_fairseq.runtime.int8.memories import FLOAT_PARTS, LEVEL_PARTS, OFFSETS, STREAMS
from guided_fairseq.runtime.int8.networks import (
    OUTPUT,
    BertAbs,
    Transformer,
    TwoStreams,
    bert_states,
)
from guided_fairseq.runtime.int8.products import probe
from guided_fairseq.runtime.int8.rounding import Rounding
from guided_fairseq.runtime.int8.sessions import PROBE, WEIGHTS_FILE, Arrays, top_weight_level
from guided_fairseq.runtime.int8.weighing import Weighing
from guided_fairseq.text.vocabularies import BOS, EOS

Write = Callable[[Weighing, Graph], dict[str, Value]]

_NETWORKS: dict[type, Callable[[Any, Weighing], TwoStreams]] = {
    TransformerConfig: Transformer,
    BertAbsConfig: BertAbs,
}


def export(config: TransformerConfig | BertAbsConfig, weights: Arrays, folder: Path) -> None:
    """`weights` have the names that the network of `nn/` gives them."""
    network, weights = partial(_NETWORKS[type(config)], config), _in_fp32(weights)
    weights.setdefault(f"{OUTPUT}.weight", weights["decoder.embed_tokens.weight"])
    calibration = Calibration(weights)
    _read_random_words(network(calibration), calibration, config.vocabulary)
    graphs: dict[str, Write] = {
        "shared": lambda weighing, graph: _shared(network(weighing), graph),
        "source": lambda weighing, graph: _memories(network(weighing), graph, "source"),
        "guidance": lambda weighing, graph: _memories(network(weighing), graph, "guidance"),
        "step": lambda weighing, graph: _step(network(weighing), graph),
    }
    _write(calibration, graphs, folder)


def export_encoder(
    config: BertConfig, weights: Arrays, head: Sequence[tuple[np.ndarray, np.ndarray]], folder: Path
) -> None:
    """A row's output is the mean of its states, or what `head` makes of the first.

    `head` holds the weight and bias of each of a classifier's layers, which have tanh between them.
    """

    def write(weighing: Weighing, graph: Graph) -> dict[str, Value]:
        tokens, segments = graph.input("tokens", np.int64), graph.input("segments", np.int64)
        rows = Rows(tokens, graph.input("is_token", np.int32))
        states = bert_states(config, weighing, rows, segments)
        states = states.op("Reshape", tokens.op("Shape").op("Concat", [-1], axis=0))
        if not head:
            return {"outputs": (graph.input("shares") @ states).reshape(0, -1)}
        outputs = states.op("Gather", np.int64(0), axis=1)
        for place, (weight, bias) in enumerate(head):
            outputs = (outputs.op("Tanh") if place else outputs) @ weight.T + bias
        return {"outputs": outputs}

    calibration = Calibration(_in_fp32(weights))
    sample = [BOS, *random_words(config.vocabulary, config.max_positions), EOS]
    bert_states(config, calibration, Rows(calibration.given(np.array([sample]))), None)
    _write(calibration, {"encoder": write}, folder)


def _in_fp32(weights: Arrays) -> dict[str, np.ndarray]:
    return {key: np.require(each, np.float32, ["C", "ALIGNED"]) for key, each in weights.items()}


# Weights that are NaN are reported by the search that meets them.
@np.errstate(invalid="ignore")
def _write(calibration: Calibration, graphs: dict[str, Write], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / f"{PROBE}.onnx").write_bytes(probe())
    weights, samples = calibration.weights, calibration.samples()
    total = sum(weights[f"{layer}.weight"].size for layer in calibration.layers)
    bar = tqdm(None, "converting to int8, once", total, unit=" weights", unit_scale=True, delay=1)
    with bar, open(folder / WEIGHTS_FILE, "wb") as file:
        weight_file = WeightFile(file)
        rounding = Rounding(weights, samples, top_weight_level(probe()), bar.update)
        for name, write in graphs.items():
            graph = Graph(weight_file, has_many_rows=name != "step")
            (folder / f"{name}.onnx").write_bytes(graph.serialized(write(rounding, graph)))


def _read_random_words(network: TwoStreams, calibration: Calibration, vocabulary: int) -> None:
    count = len(words := random_words(vocabulary, network.config.max_positions))
    texts = {
        stream: network.text(calibration.given(np.array([[BOS, *part, EOS]])))
        for stream, part in zip(STREAMS, (words, words[: count // 3]), strict=True)
    }
    shared = {}
    for stream, rows in texts.items():
        if isinstance(network, BertAbs):  # whose BERT is calibrated on the last stream alone
            calibration.states.clear()
        shared[stream] = network.encode_shared(rows)
    source, guidance = (
        partial(Attention.read_states, text=network.encode_top(each, shared[each], texts[each]))
        for each in STREAMS
    )
    previous = [EOS, BOS, *words[: count // 2]]
    target = network.text(calibration.given(np.array([previous])), "decoder")
    if target.bias is None:
        future = np.triu(np.full((1, 1, len(previous), len(previous)), -np.inf, np.float32), 1)
        target = Rows(target.tokens, bias=calibration.given(future))
    reads = partial(Attention.within_rows, rows=target), guidance, source
    states = network.embed_target(target.pack(target.tokens), target.positions)
    network.logits(states, [reads] * network.config.decoder_layers, strength=0.5)


def _shared(network: TwoStreams, graph: Graph) -> dict[str, Value]:
    return {"states": network.encode_shared(network.text(graph.input("tokens", np.int64)))}


def _memories(network: TwoStreams, graph: Graph, stream: str) -> dict[str, Value]:
    rows = network.text(graph.input("tokens", np.int64))
    states = network.encode_top(stream, graph.input("states"), rows)
    layers = [attention.remember(states) for attention in network.readers(stream)]
    return {part: joined([layer[part][None,] for layer in layers], 0) for part in layers[0]}


def _step(network: TwoStreams, graph: Graph) -> dict[str, Value]:
    tokens, positions = graph.input("tokens", np.int64), graph.input("positions", np.int64)
    strength, newest = graph.input("strength")[:, None], list[Value]()
    seatings = {
        stream: Seating(
            graph.input(f"{stream}.seats", np.int64),
            graph.input(f"{stream}.places", np.int64),
            graph.input(f"{stream}.hidden"),
        )
        for stream in ("past", *STREAMS)
    }
    if network.is_relative:
        bias = network.position_bias("decoder", graph.input(OFFSETS, np.int64))
        seatings["past"] = replace(seatings["past"], hidden=seatings["past"].hidden + bias)

    def inputs(stream: str, parts: dict[str, type], layer: int) -> tuple[dict, Seating]:
        named = {part: graph.input(f"{stream}.{part}.{layer}", parts[part]) for part in parts}
        return named, seatings[stream]

    past_parts: dict[str, type] = dict.fromkeys(LEVEL_PARTS, np.float32)
    memory_parts: dict[str, type] = dict.fromkeys(LEVEL_PARTS, np.int8)
    memory_parts |= dict.fromkeys(FLOAT_PARTS, np.float32)
    reads = []
    for index in range(network.config.decoder_layers):
        past = partial(Attention.look_back, past=Past(*inputs("past", past_parts, index), newest))
        source, guidance = (
            partial(Attention.read, memory=Memory(*inputs(stream, memory_parts, index)))
            for stream in STREAMS
        )
        reads.append((past, guidance, source))
    logits = network.logits(network.embed_target(tokens, positions), reads, strength)
    return {"log_probs": logits.op("LogSoftmax"), "newest": joined(newest, 1)}
