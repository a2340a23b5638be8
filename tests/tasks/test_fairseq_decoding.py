"""fairseq-generate, -interactive and -validate on the toy model."""

import math
import pkgutil
import random
import re
import shutil

import pytest
from toy_task import PLUGIN, printed, read_rows, write_rows

from guided_fairseq import InputError, Summarizer
from guided_fairseq.files.data_folder import stream_prefix


def exact_match(summaries, rows):
    return sum(
        summary == row["target"] for summary, row in zip(summaries, rows, strict=True)
    ) / len(rows)


@pytest.mark.slow
def test_the_model_solves_the_task_by_its_guidance(toy, command, gsum, fairseq, tmp_path):
    rows = read_rows(toy.test)
    output = command("fairseq-generate", toy.bin, *PLUGIN, "--path", toy.checkpoint).stdout
    assert exact_match(printed(output), rows) >= 0.95
    assert printed(output, "T") == [row["target"] for row in rows]

    others = random.Random(0).sample(rows, len(rows))
    shuffled = [
        row | {"guidance": other["guidance"]} for row, other in zip(rows, others, strict=True)
    ]
    file = write_rows(tmp_path / "shuffled.jsonl", shuffled)
    splits = ("--train", file, "--valid", file, "--test", file)
    gsum("prepare", *splits, "--tokenizer", toy.checkpoint, "--output", tmp_path / "bin")
    output = fairseq("generate", tmp_path / "bin", "--path", toy.checkpoint)
    assert exact_match(printed(output), rows) <= 0.05


@pytest.mark.parametrize(
    "flags",
    [
        ["--beam", 1],
        ["--beam", 4, "--nbest", 4, "--lenpen", 2],
        ["--beam", 3, "--nbest", 3, "--min-len", 9, "--no-repeat-ngram-size", 2],
        ["--beam", 5, "--nbest", 2, "--max-len-b", 3, "--unnormalized"],
    ],
)
def test_our_search_equals_fairseqs(toy, fairseq, flags):
    flags = ["--path", toy.checkpoint, "--gen-subset", "valid", "--max-len-b", 20, *flags]
    ours = fairseq("generate", toy.bin, *flags)
    theirs = fairseq("generate", toy.bin, *flags, "--fairseq-search")
    assert len(printed(ours)) >= 50
    assert printed(ours) == printed(theirs)
    scores = [[float(score) for score in " ".join(printed(o, "P")).split()] for o in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1], abs=2e-3)


@pytest.mark.parametrize(
    "flags",
    [
        ["--sampling", "--sampling-topk", 1, "--beam", 2, "--nbest", 2],
        ["--diverse-beam-groups", 2, "--beam", 4],
        ["--prefix-size", 2],
        ["--path", "{0}:{0}"],
        ["--precision", "bf16"],
    ],
)
def test_other_searches_are_guided_too(toy, fairseq, flags):
    flags = [str(flag).format(toy.checkpoint) for flag in flags]
    output = fairseq("generate", toy.bin, "--path", toy.checkpoint, "--max-len-b", 10, *flags)
    best = printed(output)[:: 2 if "--nbest" in flags else 1]
    assert exact_match(best, read_rows(toy.test)) >= 0.95


@pytest.mark.parametrize("search", [[], ["--fairseq-search"]])
def test_a_looping_model_repeats_no_trigram(toy, fairseq, search):
    def repeats(size):
        flags = ["--gen-subset", "valid", "--min-len", 30, "--max-len-b", 30, "--beam", 2, *search]
        output = fairseq(
            "generate", toy.bin, "--path", toy.checkpoint, *flags, "--no-repeat-ngram-size", size
        )
        trigrams = [
            list(zip(*(line.split()[n:] for n in range(3)), strict=False))
            for line in printed(output, "H")
        ]
        return sum(len(each) - len(set(each)) for each in trigrams)

    assert repeats(0) > 50
    assert repeats(3) == 0


@pytest.mark.slow
def test_interactive_and_summarizer_agree_with_generate(toy, command, fairseq):
    rows = read_rows(toy.test)[:20]
    expected = printed(fairseq("generate", toy.bin, "--path", toy.checkpoint, "--beam", 4))[:20]
    lines = [f"{row['source']}\t{row['guidance'].replace(' ', '<q>')}" for row in rows]
    output = command(
        *("fairseq-interactive", toy.bin, *PLUGIN, "--path", toy.checkpoint, "--beam", 4),
        *("--buffer-size", 8, "--batch-size", 4),
        stdin="\n".join([*lines, "cat dog owl\t", "", "E ant bee cat f dog\tf"]) + "\n",
    ).stdout
    assert printed(output)[:20] == expected
    assert len(printed(output)) == 23
    assert printed(output)[-1] == "E f"
    summarizer = Summarizer.from_pretrained(toy.checkpoint)
    sources, guidances = [row["source"] for row in rows], [row["guidance"] for row in rows]
    assert summarizer.summarize(sources, raw=True, guidance=guidances) == expected


@pytest.mark.slow
def test_validate_and_score_reference(toy, fairseq, command):
    def loss(*flags):
        flags = ["--path", toy.checkpoint, "--batch-size", 64, "--num-workers", 0, *flags]
        output = command("fairseq-validate", toy.bin, *PLUGIN, *flags).stdout
        return float(re.findall(r"\| loss ([\d.]+)", output)[-1])

    assert loss() < 0.1 < 1 < loss("--no-guidance")
    output = fairseq("generate", toy.bin, "--path", toy.checkpoint, "--score-reference")
    assert printed(output) == printed(output, "T") != []


@pytest.mark.parametrize("loader", ["models.BaseFairseqModel", "models.bart.BARTModel"])
def test_fairseqs_from_pretrained_agrees_with_generate(toy, fairseq, loader):
    rows, flags = read_rows(toy.test)[:20], ["--path", toy.checkpoint]
    expected = printed(fairseq("generate", toy.bin, *flags, "--beam", 4))[:20]
    model = pkgutil.resolve_name(f"fairseq.{loader}").from_pretrained(
        str(toy.checkpoint.parent), toy.checkpoint.name, str(toy.bin), bpe=None
    )
    lines = [f"{row['source']}\t{row['guidance']}" for row in rows]
    assert model.translate(lines, beam=4) == expected

    scored = fairseq("generate", toy.bin, *flags, "--score-reference")
    (bits,) = re.findall(r"(?m)^H-0\t(\S+)", scored)
    right, wrong = model.score([f"{lines[0]}\t{row['target']}" for row in rows[:2]])
    assert right["score"] / math.log(2) == pytest.approx(float(bits), abs=1e-3)
    assert wrong["score"] < right["score"]


def test_score_reads_what_generate_printed(toy, fairseq, gsum, tmp_path):
    output = fairseq("generate", toy.bin, "--path", toy.checkpoint, "--beam", 1, "--max-len-b", 2)
    (log := tmp_path / "generate-test.txt").write_text(output, newline="\r\n")
    (lines := tmp_path / "test.hypo").write_text("".join(f"{each}\n" for each in printed(output)))
    assert gsum("score", log, toy.test).out == gsum("score", lines, toy.test).out
    log.write_text(output.replace("\nD-7\t", "\n"))
    assert "the first being D-7" in gsum("score", log, toy.test, status=2).err


def test_a_guided_model_that_gets_no_guidance_says_so(toy):
    model, row = Summarizer.from_pretrained(toy.checkpoint), read_rows(toy.test)[0]
    assert "got none" in model.explain(row["source"], raw=True).notes[0]
    assert not model.explain(row["source"], raw=True, guidance=row["guidance"]).notes


def test_streams_of_different_lengths(toy, fairseq, tmp_path):
    folder = shutil.copytree(toy.bin, tmp_path / "bin")
    for suffix in (".bin", ".idx"):
        shutil.copy(
            *(stream_prefix(folder, split, "guidance") + suffix for split in ("valid", "test"))
        )
    with pytest.raises(InputError, match="has 50 rows, but the source has 200"):
        fairseq("generate", folder, "--path", toy.checkpoint)


def test_a_dictionary_in_another_order(toy, fairseq, tmp_path):
    folder = shutil.copytree(toy.bin, tmp_path / "bin")
    (folder / "guided.json").unlink()
    file = folder / "dict.source.txt"
    file.write_text("".join(reversed(file.read_text().splitlines(keepends=True))))
    with pytest.raises(InputError, match=r"dict\.source\.txt is not the dictionary"):
        fairseq("generate", folder, "--path", toy.checkpoint)
