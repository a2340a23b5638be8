"""A task that only the guidance can solve, and the flags and files that go with it."""

import json
import random
import signal
from pathlib import Path

ROOT = Path(__file__).parent.parent
PLUGIN = ["--user-dir", "guided_fairseq", "--task", "guided_summarization"]
OPTIMIZER = ["--optimizer", "adam", "--adam-betas", "(0.9, 0.98)", "--lr", 0.003, "--clip-norm", 1]
TINY = ["--arch", "guided_bart_tiny", "--batch-size", 32, "--cpu", *OPTIMIZER]
FUSED = ["--criterion", "fused_cross_entropy", "--optimizer", "fused_adamw"]
WORDS = "ant bee cat dog eel fox gnu hen jay koi owl pig ram rat yak elk E f".split()  # noqa: SIM905


def toy_rows(count, seed):
    """The target is the source's first word, and then those that the guidance names."""
    generator = random.Random(seed)
    rows = []
    for id in range(count):
        source = generator.sample(WORDS, generator.randint(6, 12))
        named = generator.sample(source[1:], generator.randint(1, 3))
        texts = {"source": source, "guidance": named, "target": [source[0], *named]}
        rows.append({"id": id} | {role: " ".join(words) for role, words in texts.items()})
    return rows


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def heed_ctrl_c():
    """For a child process: a shell's background job inherits a SIGINT that is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def printed(output, kind="D"):
    """The last column of one kind of fairseq's lines, in the order of the input."""
    lines = [line.split("\t") for line in output.splitlines() if line.startswith(f"{kind}-")]
    return [line[-1] for line in sorted(lines, key=lambda line: int(line[0][2:]))]
