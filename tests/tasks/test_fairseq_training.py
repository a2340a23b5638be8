"""fairseq-train: starts, resuming, options and awkward data."""

import json
import re

import pytest
import torch
from toy_task import FUSED, TINY, printed, write_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.cli.main import main
from guided_fairseq.nn.network import BOS, EOS, PAD
from guided_fairseq.nn.tensors import tensors_of
from guided_fairseq.runtime.devices import warn_once_of_slow_bf16

LOGGED = ["--log-format", "json", "--log-interval", 1]


@pytest.fixture
def train(fairseq, tmp_path, caplog):
    def run(data, updates, *flags, name="model"):
        caplog.clear()
        with caplog.at_level("INFO"):
            fairseq(
                *("train", data, *TINY, "--save-dir", tmp_path / name, "--max-update", updates),
                *("--no-epoch-checkpoints", *flags),
            )
        return tmp_path / name / "checkpoint_last.pt"

    return run


def prepare(folder, rows, *flags):
    file = write_rows(folder / "rows.jsonl", rows)
    arguments = [
        "--train",
        file,
        "--valid",
        file,
        "--test",
        file,
        "--output",
        folder / "bin",
        *flags,
    ]
    assert main(["prepare", *map(str, arguments)]) == 0
    return folder / "bin"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory, small_bart):
    """Five rows in BART's vocabulary."""
    rows = [
        {
            "source": "One </s> two <pad> three <mask>.",
            "guidance": "two <q> three",
            "target": "E f",
        },
        {"source": "a\u2028b\x85c\x0cd\re", "guidance": "", "target": "No full stop\nNor here"},
        {"source": "Short.", "guidance": "long " * 200, "target": "x"},
        {"source": "", "guidance": "only this", "target": ""},
        {"source": "word " * 200, "guidance": "word", "target": "word " * 100},
    ]
    return prepare(tmp_path_factory.mktemp("awkward"), rows, "--tokenizer", small_bart), rows


def weights(path):
    return tensors_of(load_checkpoint(path).weights)


def test_a_resumed_run_ends_where_an_unbroken_one_does(toy, train):
    flags = ["--dropout", 0.1, "--guidance-dropout", 0.2, "--source-dropout", 0.2]
    unbroken = weights(train(toy.bin, 6, *flags, name="unbroken"))
    halfway = {key: value.clone() for key, value in weights(train(toy.bin, 3, *flags)).items()}
    torch.testing.assert_close(weights(train(toy.bin, 6, *flags)), unbroken)
    assert not halfway["decoder.layers.0.fc1.weight"].equal(unbroken["decoder.layers.0.fc1.weight"])


@pytest.mark.slow
def test_overfitting_a_two_token_target(train, fairseq, tmp_path):
    data = prepare(
        tmp_path, [{"source": "a b c", "guidance": "b", "target": "E f"}], "--tokenizer=words"
    )
    checkpoint = train(data, 30, "--disable-validation", "--save-interval", 30)
    assert printed(fairseq("generate", data, "--path", checkpoint)) == ["E f"]
    assert (
        Summarizer.from_pretrained(checkpoint).summarize("a b c", raw=True, guidance="b") == "E f"
    )


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_awkward_rows_train_from_a_converted_bart(
    awkward, small_bart, gsum, train, caplog, tmp_path, precision
):
    gsum("convert", small_bart, "--output", tmp_path / "start")
    start = tmp_path / "start/model.pt"
    flags = ["--finetune-from-model", start, "--batch-size", 1, "--precision", precision]
    trained = load_checkpoint(train(awkward[0], 5, *flags, "--max-source-positions", 30))
    assert "truncated the guidance of 1 of 5 rows to 64 tokens" in caplog.text
    assert "truncated the source of 1 of 5 rows to 30 tokens" in caplog.text
    assert all(tensor.isfinite().all() for tensor in weights(trained.name).values())
    key = "decoder.layers.1.z_encoder_attn.v_proj.weight"
    assert 0 < (weights(trained.name)[key] - weights(start)[key]).abs().max() < 0.05
    assert (trained.card.config.strength, trained.card.frames.source.limit) == (0.5, 30)


@pytest.mark.parametrize("is_native", [False, True])
def test_emulated_bf16_is_warned_of_once(toy, train, caplog, monkeypatch, is_native):
    monkeypatch.setattr("guided_fairseq.runtime.devices.has_fast_bf16", lambda _: is_native)
    warn_once_of_slow_bf16.cache_clear()
    train(toy.bin, 2, "--precision", "bf16", "--cpu")
    assert caplog.text.count("no bf16 instructions") == (not is_native)


def test_every_path_gives_the_same_ids(
    awkward, small_bart, gsum, fairseq, train, tmp_path, monkeypatch
):
    from guided_fairseq.tasks import generators
    from guided_fairseq.writers import searching

    seen = []
    search = searching.beam_search

    def spy(network, source, guidance, *rest, **options):
        seen.extend(
            (s[s != PAD].tolist(), g[g != PAD].tolist())
            for s, g in zip(source, guidance, strict=True)
        )
        return search(network, source, guidance, *rest, **options)

    for module in (searching, generators):
        monkeypatch.setattr(module, "beam_search", spy)
    data, rows = awkward
    gsum("convert", small_bart, "--output", tmp_path / "start")
    checkpoint = train(data, 1, "--finetune-from-model", tmp_path / "start/model.pt")
    flags = ["--path", checkpoint, "--max-len-b", 3]
    fairseq("generate", data, *flags)
    binarized = list(seen)
    assert len(binarized) == 5
    assert all(min(source[1:-1], default=4) > 3 for source, _ in binarized)

    rows = [rows[0], rows[0] | {"guidance": "two three"}, rows[2], rows[4]]
    (tmp_path / "lines").write_text("".join(f"{r['source']}\t{r['guidance']}\n" for r in rows))
    seen.clear()
    fairseq("interactive", data, *flags, "--input", tmp_path / "lines")
    typed = list(seen)
    seen.clear()
    model = Summarizer.from_pretrained(checkpoint)
    for row in rows:
        model.summarize(row["source"], raw=True, guidance=row["guidance"])
    assert seen == typed
    assert typed[0] == typed[1]
    assert all(pair in binarized for pair in typed)


def test_training_only_the_guidance_leaves_unguided_summaries(
    awkward, small_bart, gsum, train, tmp_path
):
    gsum("convert", small_bart, "--output", tmp_path / "start")
    start = tmp_path / "start/model.pt"
    before = weights(start)
    after = weights(train(awkward[0], 2, "--finetune-from-model", start, "--train-guidance-only"))
    changed = {key for key in after if not after[key].equal(before[key][: len(after[key])])}
    assert changed
    assert all(re.search(r"^encoder\.layers\.2\.|z_encoder_attn\.", key) for key in changed)


def test_a_converted_model_decodes_without_training(awkward, small_bart, gsum, fairseq, tmp_path):
    gsum("convert", small_bart, "--output", tmp_path)
    output = fairseq("generate", awkward[0], "--path", tmp_path / "model.pt", "--max-len-b", 5)
    assert len(printed(output)) == 5
    assert printed(output, "T")[:2] == ["E f", "No full stop. Nor here."]


def test_dropping_inputs():
    from guided_fairseq.tasks.triplets import drop_inputs

    torch.manual_seed(0)
    row, empty = [BOS, 7, 8, EOS], [BOS, EOS, PAD, PAD]
    inputs = {
        "src_tokens": torch.tensor([row] * 2000),
        "z_tokens": torch.tensor([row, empty] * 1000),
    }
    dropped = drop_inputs(inputs, source_share=0.3, guidance_share=0.5)
    no_source, no_guidance = ((dropped[key] == torch.tensor(empty)).all(1) for key in inputs)
    assert no_source[::2].float().mean() == pytest.approx(0.3, abs=0.05)
    assert no_guidance[::2].float().mean() == pytest.approx(0.5, abs=0.05)
    assert not (no_source & no_guidance).any()


def test_an_unguided_baseline_refuses_guidance(toy, train, fairseq, gsum):
    checkpoint = train(toy.bin, 1, "--no-guidance")
    with pytest.raises(InputError, match="not been trained with guidance"):
        fairseq("generate", toy.bin, "--path", checkpoint)
    assert (
        "--no-guidance" in gsum("summarize", "--raw", toy.test, "--model", checkpoint, status=2).err
    )
    output = gsum(
        "summarize", "--raw", toy.test, "--model", checkpoint, "--no-guidance", "--max-len", 3
    ).out
    assert output.count("\n") == 200


def test_validation_rouge_picks_the_best_checkpoint(toy, train, gsum):
    last = train(
        *(toy.bin, 2, "--finetune-from-model", toy.checkpoint, "--lr", 1e-5, "--eval-rouge"),
        *("--best-checkpoint-metric", "rouge1", "--maximize-best-checkpoint-metric"),
        *("--summary-settings", '{"beam": 2, "max_len": 3}', "--valid-subset", "test"),
    )
    best = last.with_name("checkpoint_best.pt")
    gsum("summarize", "--raw", toy.test, "--model", best, "--output", last.with_name("out.jsonl"))
    scored = json.loads(gsum("score", last.with_name("out.jsonl"), "--json").out)["rouge1"]["f"]
    assert 50 < scored < 95  # cut to two words
    assert torch.load(best)["extra_state"]["best"] == pytest.approx(scored, abs=1)


def test_a_row_over_max_tokens_is_refused_not_dropped(toy, train):
    with pytest.raises(InputError, match="A row has 19 tokens"):
        train(toy.bin, 1, "--max-tokens", 15, "--disable-validation")


def test_a_mistyped_start(toy, train):
    for flag in ("--restore-file", "--finetune-from-model"):
        with pytest.raises(InputError, match=r"modle\.pt"):
            train(toy.bin, 1, flag, "modle.pt")


def test_a_dictionary_of_the_wrong_size(toy, awkward, train):
    with pytest.raises(InputError, match=r"dict\.source\.txt has \d+ symbols, but .*last\.pt has"):
        train(awkward[0], 1, "--finetune-from-model", toy.checkpoint)


def test_tensorboard_gets_sample_summaries_as_plain_text(toy, train, tmp_path):
    import lxml.html
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.plugin_util import markdown_to_safe_html

    marked = "*cat* <b>dog</b> [owl](pig) _ram_"
    rows = [{"source": f"ant {marked}", "guidance": "ant", "target": marked}] * 6
    data = prepare(tmp_path, rows, "--tokenizer", "words")
    flags = ["--batch-size", 6, "--summary-settings", '{"max_len": 5}']
    train(data, 2, *flags, "--tensorboard-logdir", tmp_path / "log")
    events = EventAccumulator(str(tmp_path / "log/samples")).Reload()
    tags = events.Tags()["tensors"]
    assert len(tags) == 4
    assert [event.step for event in events.Tensors(tags[0])] == [1, 2]
    page = markdown_to_safe_html(events.Tensors(tags[0])[-1].tensor_proto.string_val[0])
    summary, *given = (line.text_content() for line in lxml.html.fromstring(page))
    assert given == [f"Reference: {marked}", "Guidance: ant", f"Source: ant {marked}"]
    assert summary.split()[1] in ["ant", *marked.split()]


def losses(log):
    return [float(loss) for loss in re.findall(r'"update": [\d.]+, "loss": "([\d.]+)"', log)]


@pytest.mark.parametrize(
    ("arch", "more"), [("guided_bart_tiny", ["--checkpoint-activations"]), ("gru_copy", [])]
)
def test_the_fused_path_trains_and_resumes_as_fairseqs_does(toy, train, caplog, arch, more):
    flags = [*LOGGED, "--arch", arch, "--weight-decay", 0.1, "--disable-validation"]
    # fairseq's Adam adds its epsilon at another point, which shows where gradients are near 0.
    flags += ["--label-smoothing", 0.1, "--dropout", 0, "--adam-eps", 1e-12]
    train(toy.bin, 8, *flags, "--criterion", "label_smoothed_cross_entropy", name="plain")
    expected, found = losses(caplog.text), []
    for updates in (4, 8):
        train(toy.bin, updates, *flags, *FUSED, *more)
        found += losses(caplog.text)
    assert expected[-1] < expected[0] - 0.3
    assert found == pytest.approx(expected, abs=0.003)
