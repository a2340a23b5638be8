"""The recipe of the checker that ships, on a small random model and a few of its rows."""

from itertools import combinations
from random import Random

import pytest
from toy_task import ROOT, read_rows

from guided_fairseq.text.words import words


@pytest.fixture(autouse=True)
def recipe_modules(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/checks")


def test_each_slot_makes_one_wrong_claim():
    from slots import versions

    assert list(versions("It is {|not }{red|blue}.")) == [
        ("It is red.", True),
        ("It is not red.", False),
        ("It is blue.", False),
    ]
    assert list(versions("- It is green.")) == [("It is green.", False)]


def test_a_verdict_goes_only_to_the_sentence_that_is_known_to_be_wrong():
    from verdicts import claims

    def labels(*rows):
        given = [
            {"source": "", "prediction": text, "true": true} | more for text, true, more in rows
        ]
        return [(claim.text, claim.follows) for claim in claims(given) if not claim.follows]

    right = "It rained. We left.", True, {}
    assert labels(right, ("It rained. We stayed.", False, {})) == [("We stayed.", False)]
    assert labels(right, ("It snowed. We stayed.", False, {})) == []
    assert labels(("It snowed. We left.", False, {"wrong": ["snowed"]})) == [("It snowed.", False)]


def test_each_made_up_error_changes_the_claim_or_its_support():
    from errors import ERRORS
    from verdicts import Claim

    source = (
        "The port of Dover handled 400 ships last winter. Later, cranes in Hull lifted 250 tons."
    )
    claim = Claim(source, f"It is said that {source.replace('. L', ', and l')}", True)
    half = claim._replace(text="It is known that Dover handled 400 ships.")
    spoiled = [error(claim if error is ERRORS[-1] else half, Random(0)) for error in ERRORS]
    assert [each.text for each in spoiled[:3]] == [
        "It is known that Hull handled 400 ships.",
        "It is known that Dover handled 250 ships.",
        "It is not known that Dover handled 400 ships.",
    ]
    assert len(spoiled[3].source) < len(source) and not any(each.follows for each in spoiled)


@pytest.mark.slow
def test_no_article_is_in_two_splits_and_the_left_out_source_is_only_tested(data):
    from verdicts import LEFT_OUT, SOURCES, summaries

    def middles(split):
        rows = (row for name in SOURCES for row in summaries(data / "checks", name, split))
        texts = map(words, {row["source"] for row in rows})
        return {tuple(text[len(text) // 2 :][:25]) for text in texts}

    for pair in combinations(map(middles, ("train", "valid", "test")), 2):
        assert all(pair) and not set.intersection(*pair)
    assert len(summaries(data / "checks", LEFT_OUT, "test")) == 300


@pytest.mark.slow
def test_the_recipe_gives_a_checker(command, data, make_bart, tmp_path):
    options = {"BASE": str(make_bart(max_position_embeddings=1024)), "SHARE": "0.005"}
    flags = ["--lora-skip-layers", 0, "--warmup-updates", 0, "--cpu"]
    command("examples/checker.sh", data, tmp_path, *flags, env=options)
    assert {row["target"] for row in read_rows(tmp_path / "rows/train.jsonl")} == {"Yes", "No"}

    own = {"GSUM_ENTAILMENT_MODEL": str(tmp_path / "adapter")}
    checked = command("gsum", "check", "examples/article.txt", "-", stdin="It rained.", env=own)
    assert "of 1." in checked.stdout
