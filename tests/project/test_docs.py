"""The manual's `sh` blocks run. A `bash` block installs, or needs a corpus, a server or a GPU."""

import ast
import csv
import re
import shlex
import shutil
import tomllib

import pytest
from toy_task import ROOT, write_rows

from guided_fairseq.cli.main import COMMANDS, build_parser
from guided_fairseq.text.sentences import split_sentences

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
TEXTS = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}
# Later flags win.
SHORT_TRAINING = 'fairseq-train() { command fairseq-train "$@" --max-update 2 --num-workers 0; }'


def blocks(text, language):
    return "\n".join(re.findall(rf"(?ms)^```(?:{language})\n(.*?)^```", text))


def test_every_gsum_command_parses():
    script = blocks("\n".join(TEXTS.values()), "sh|bash|console").replace("\\\n", " ")
    lines = re.findall(r"(?m)^[ $]*gsum (.*)", script.replace("$seed", "1"))
    assert len(lines) > 30
    for line in lines:
        arguments = shlex.split(line, comments=True)
        build_parser(arguments[0]).parse_args(arguments)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example_and_every_flag_a_place_in_the_manual(gsum, name):
    usage, _, example = gsum(name, "--help").out.partition("example:")
    build_parser(name).parse_args(shlex.split(example.strip().splitlines()[0])[1:])
    known = re.findall(r"--[a-z-]+", " ".join(TEXTS.values()))
    assert set(re.findall(r"(?m)^  (--[a-z-]+)", usage)) <= set(known)


def test_the_manual_stays_short():
    assert sum(len(text.split()) for text in TEXTS.values()) <= 12_000


def test_every_message_in_the_troubleshooting_list_is_a_real_one():
    trees = (ast.parse(file.read_bytes()) for file in ROOT.glob("guided_fairseq/**/*.py"))
    constants = (node for tree in trees for node in ast.walk(tree) if type(node) is ast.Constant)
    said = "\n".join(str(node.value) for node in constants).replace("not {} text", "not UTF-8 text")
    quoted = re.findall(r'(?m)^- "(.*?)"', TEXTS["troubleshooting.md"])
    assert quoted and not [message for message in quoted if message not in said]


def test_help_starts_without_torch(command):
    for arguments in (["--help"], *([name, "--help"] for name in COMMANDS)):
        imports = command("python", "-X", "importtime", "-m", "guided_fairseq", *arguments).stderr
        assert "argparse" in imports
        assert not re.search(r"(?m)\| +torch$", imports)


def test_every_link_leads_somewhere():
    for name, page in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", TEXTS[name]):
            target = page.parent / file if file else page
            assert target.exists(), (name, file)
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in slugs, (name, file, anchor)


@pytest.fixture(scope="module")
def readers_folder(make_bart, tmp_path_factory):
    """The files that the pages name. Folders with the hub's names hold small random models."""
    import transformers

    folder = tmp_path_factory.mktemp("reader")
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "guided_fairseq").symlink_to(ROOT / "guided_fairseq")
    (folder / "facebook").mkdir()
    bart = make_bart(
        {"max_length": 40}, tokenizer="facebook/bart-base", max_position_embeddings=256
    )
    for name in ("bart-base", "bart-large-cnn"):
        (folder / "facebook" / name).symlink_to(bart)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    bert = transformers.BertModel(transformers.BertConfig(num_hidden_layers=1, **sizes))
    name = "google-bert/bert-base-uncased"
    bert.save_pretrained(folder / name)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder / name)

    sentences = split_sentences((ROOT / "examples/article.txt").read_text(encoding="utf-8"))
    pairs = [(" ".join(sentences[n : n + 6]), " ".join(sentences[n : n + 2])) for n in range(4)]
    rows = [{"source": source, "target": target} for source, target in pairs]
    (folder / "rows").mkdir()
    for split in ("train", "valid", "test"):
        shutil.copy(write_rows(folder / f"{split}.jsonl", rows), folder / "rows")
        with (folder / f"{split}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows([("Article", "Summary"), *pairs])
    for name in ("summaries", "ours", "baseline"):
        write_rows(folder / f"{name}.jsonl", [row | {"prediction": sentences[1]} for row in rows])
    for name in ("test.source", "test.target", "test.z", "test.hypo", "bart.hypo", "gsum.hypo"):
        (folder / name).write_text("".join(f"{pair[name != 'test.source']}\n" for pair in pairs))
    (folder / "headlines.txt").write_text("বিদ্যালয় বন্ধ\n", encoding="utf-8")
    (folder / "headlines.csv").write_text("headline\nপ্রাথমিক বিদ্যালয় বন্ধ\n", encoding="utf-8")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PAGES if blocks(TEXTS[name], "sh")])
def test_a_pages_commands_run_in_order(readers_folder, command, tmp_path, name):
    folder = shutil.copytree(readers_folder, tmp_path / "reader", symlinks=True)
    script = f"{SHORT_TRAINING}\n{blocks(TEXTS[name], 'sh')}"
    command("bash", "-euxc", script, cwd=folder)


def test_the_list_of_folders_is_the_import_rule():
    tool = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]
    listed = TEXTS["architecture.md"].partition("## The folders")[2].partition("\n## ")[0]
    rows = [re.findall(r"`(\w+)`", names) for names in re.findall(r"(?m)^- (`.*?):", listed)]
    assert list(map(" | ".join, rows)) == tool["importlinter"]["contracts"][0]["layers"]


def test_every_source_file_that_the_architecture_names_exists():
    names = re.findall(r"`([\w/]+\.py)`", TEXTS["architecture.md"])
    assert len(names) > 10
    assert not [name for name in names if not any(ROOT.glob(f"guided_fairseq/**/{name}"))]
