import gzip
import json
from fractions import Fraction
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guided_fairseq.guidance.greedy import greedy_selection
from guided_fairseq.metrics import score
from guided_fairseq.text.sentences import split_sentences


def rouge_f(texts, reference, n):
    def grams(text):
        return {tuple(text[start : start + n]) for start in range(len(text) - n + 1)}

    found, wanted = set().union(*map(grams, texts)), grams(reference)
    if not found & wanted:
        return 0
    precision = Fraction(len(found & wanted), len(found))
    recall = Fraction(len(found & wanted), len(wanted))
    return 2 * precision * recall / (precision + recall)


def algorithm_1(x, y, n, fill):
    """Line for line from the paper, in exact arithmetic. Without `fill`, the best is not reset."""
    o, max_rouge = [], 0
    for _ in range(n):
        max_rouge, max_sent = 0 if fill else max_rouge, None
        for s in range(len(x)):
            texts = [x[place] for place in [*o, s]]
            cur_rouge = rouge_f(texts, y, 1) + rouge_f(texts, y, 2)
            if s not in o and cur_rouge > max_rouge:
                max_rouge, max_sent = cur_rouge, s
        if max_sent is None:
            break
        o.append(max_sent)
    return sorted(o)


texts = st.lists(st.sampled_from("abcdef"), max_size=7)


@settings(max_examples=400)
@given(st.lists(texts, max_size=8), texts, st.integers(1, 7), st.booleans())
def test_the_oracle_is_algorithm_1(document, reference, count, fill):
    expected = algorithm_1(document, reference, count, fill)
    assert greedy_selection(document, reference, count, fill=fill) == expected


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Dogs bark. The Cat Sat. Birds sing.", "the cat sat"),
        ("Dogs bark. the cat sat. Birds sing.", "The Cat Sat"),
        # The reference spells য় as one character, and the source as two.
        ("আজ ছুটি। ড. করিম ঢাকা\u09af\u09bc। কাল খেলা।", "ঢাকা\u09df"),
    ],
)
def test_case_and_script_do_not_hide_a_match(guide, source, target):
    assert guide("sentences", [(source, target)], "--oracle") == [split_sentences(source)[1]]


@pytest.mark.parametrize(
    ("count", "expected"), [(1, [6]), (2, [5, 6]), (6, [1, 2, 3, 4, 5, 6]), (9, range(7))]
)
def test_top_n_takes_the_best_n_in_document_order(guide, count, expected):
    sentences = [" ".join(f"W{n}x{k}" for k in range(n + 1)) + "." for n in range(7)]
    row = (" ".join([*sentences, "Nothing else."]), " ".join(sentences))
    [guidance] = guide("sentences", [row], "--oracle", "--top", count)
    assert guidance.split("\n") == [sentences[place] for place in expected]


def test_both_stopping_rules(guide):
    rows = [("Dogs bark loudly. The cat sat. Birds sing.", "the cat sat"), ("No match.", "zebra")]
    assert guide("sentences", rows, "--oracle", "--top", 2) == ["The cat sat.", ""]
    assert "1 of 2 rows got empty guidance" in guide.messages
    filled = guide("sentences", rows, "--oracle", "--top", 2, "--fill")
    assert filled == ["The cat sat.\nBirds sing.", ""]


@pytest.mark.parametrize("length", [1, 2, 4])
def test_short_documents_get_a_selection(guide, length):
    sentences = ["Rain fell.", "Rain fell.", "It is.", "Roads closed."][:length]
    [guidance] = guide("sentences", [{"source": " ".join(sentences)}])
    assert len(guidance.split("\n")) == min(length, 3)


def test_automatic_prefers_central_sentences_and_skips_repeats(guide):
    sentences = [
        "The flood closed the harbour.",
        "The harbour was closed by the flood.",
        "Lunch was nice.",
        "Ferry crews and council engineers blamed the broken sea wall.",
        "Ferry crews want the sea wall mended.",
        "Council engineers called the wall broken.",
    ]
    guidance = guide("sentences", [{"source": " ".join(sentences)}], "--top", 2)
    assert guidance in ([f"{flood}\n{sentences[3]}"] for flood in sentences[:2])


@pytest.mark.parametrize(
    "name", ["cnn/test", "xsum/test", "reddit/sample", "wikihow/sample", "pubmed/sample"]
)
def test_real_corpora(guide, data, name):
    with gzip.open(data / f"{name}.jsonl.gz") as file:
        rows = [json.loads(line) for line in islice(file, 20)]
    oracle, automatic = guide("sentences", rows, "--oracle"), guide("sentences", rows)
    for row, *guidances in zip(rows, oracle, automatic, strict=True):
        source = "".join(row["source"].split())
        for line in "\n".join(guidances).split("\n"):
            assert "".join(line.split()) in source
    references = [row["target"] for row in rows]
    best, found = (score(one, references, samples=0)["rouge1"] for one in (oracle, automatic))
    assert best > found + 5 > 15
