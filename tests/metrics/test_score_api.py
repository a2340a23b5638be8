import math
import unicodedata

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import read_lines
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.metrics import compare, score
from guided_fairseq.metrics.tokens import rouge_sentences, summary_sentences

# The first example in Table III of Amin et al. 2021: 3 words shared, of 4 and 7.
HEADLINE, GENERATED = "শ্রমিক হতাহতের ঘটনায় বিচার বিভাগীয় তদন্ত দাবি", "শ্রমিক হত্যার তদন্ত দাবি"


@pytest.fixture(scope="module")
def xsum(data):
    stem = data / "rouge/topic-convs2s-xsum"
    return [list(read_lines(f"{stem}.{side}.gz"))[:200] for side in ("hypo", "target")]


@pytest.fixture
def wordnet(missing):
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError:
        missing("WordNet: python -m nltk.downloader wordnet")


def test_union_lcs_example_of_lin_2004():
    result = score("w1 w2 w6 w7 w8\nw1 w3 w8 w9 w5", "w1 w2 w3 w4 w5").to_dict()["rougeL"]
    assert (result["r"], result["p"]) == pytest.approx((80, 40))


@pytest.mark.parametrize(
    "text",
    [
        "Mr. Lee won 3.5 games. Was it luck? He thinks not.",
        "mr. lee won 3.5 games . was it luck ? he thinks not .",
        "Mr. Lee won 3.5 games . Was it luck ? He thinks not",
        'Mr. Lee won 3.5 games . "Was it luck?" He thinks not .',
        "Mr. Lee won 3.5 games\nWas it luck\n\nHe thinks not",
        "mr. lee won 3.5 games<q>was it luck<q>he thinks not",
        "Mr. Lee won 3.5 games.<n>Was it luck?<n>He thinks not.",
        "<t> mr. lee won 3.5 games . </t> <t> was it luck ? </t> <t> he thinks not . </t>",
    ],
)
def test_every_layout_gives_the_same_sentences(text):
    sentences = [" ".join(words) for words in rouge_sentences(text, "en", "pyrouge", True)]
    assert sentences == ["mr lee won 3 5 games", "was it luck", "he thinks not"]


def test_raw_text_with_a_spaced_ellipsis_is_not_taken_for_tokenized():
    assert summary_sentences("It was . . . fine. We left.")[-1] == "We left."


def test_splitting_can_be_turned_off():
    pair = "Dogs bark. Cats purr.", "Cats purr. Dogs bark."
    assert (score(*pair)["rougeL"], score(*pair, split=False)["rougeL"]) == (100, 50)


@pytest.mark.parametrize(
    ("raw", "stanford"),  # the second is from Stanford's PTBTokenizer 3.4.1
    [
        ("He can't go (yet). We cannot wait.", "He ca n't go -LRB- yet -RRB- . We can not wait ."),
        ("They’re gonna win! It won’t last.", "They 're gon na win ! It wo n't last ."),
        (
            'Dr. Fox said "no." She left [sic].',
            "Dr. Fox said `` no . '' She left -LSB- sic -RSB- .",
        ),
        ("(It rained.) We left.", "-LRB- It rained . -RRB- We left ."),
        ("Add ½ cup for 5¢. Stir.", "Add 1/2 cup for 5 cents . Stir ."),
    ],
)
def test_files2rouge_tokenizes_as_its_users_do(raw, stanford):
    expected = rouge_sentences(stanford.replace(" . ", "\n"), "en", "pyrouge", False)
    for text in (raw, stanford):
        assert [*filter(None, rouge_sentences(text, "en", "files2rouge", True))] == expected


def test_bangla_words_stay_whole():
    result = score(GENERATED, HEADLINE, lang="bn").to_dict()
    assert (result["rouge1"]["p"], result["rouge1"]["r"]) == pytest.approx((75, 300 / 7))
    assert result["rouge2"]["p"] == pytest.approx(100 / 3)
    assert score("কাল", "কুল", lang="bn")["rouge1"] == 0  # they differ only in a vowel sign


def test_canonically_equal_bangla_matches_in_every_metric():
    composed = "নৌকা\u09df ব\u09dc মোটর হঠাৎ বন্ধ।"
    other = unicodedata.normalize("NFD", composed).replace("ৎ", "ত্\u200d")
    scores = score(
        composed, other, lang="bn", metrics=["rouge", "bleu", "bleu-headline", "meteor-exact"]
    )
    # METEOR charges even a perfect match for its one chunk.
    assert [scores[name] for name in scores.names] == pytest.approx([100] * 5 + [100 - 50 / 5**3])


def test_the_lead_baseline_on_real_bangla(data):
    rows = list(RowFile(data / "bangla/test.jsonl.gz"))
    openings = [" ".join(row.source.split()[:15]) for row in rows]
    scores = score(openings, [row.target for row in rows], lang="bn")
    assert scores["rouge1"] == pytest.approx(22.1, abs=0.1)


def test_bangla_sentences_end_at_the_danda():
    assert score("আমি যাই। সে আসে।", "সে আসে। আমি যাই।", lang="bn")["rougeL"] == 100


@pytest.mark.parametrize(
    ("text", "lang"), [(HEADLINE, "bn"), ("Совет утвердил бюджет", "any"), ("今天天气很好", "any")]
)
def test_another_script_is_never_a_silent_zero(text, lang, caplog):
    scores = score([text], [text])
    assert (scores["rouge2"], scores.lang) == (100, lang)
    assert f"lang:{lang}" in scores.signature and f'lang="{lang}"' in caplog.text


def test_a_few_bangla_rows_among_english_ones_are_reported(caplog):
    texts = ["a cat", "a dog", HEADLINE]
    assert score(texts, texts).lang == "en"
    assert 'lang="bn"' in caplog.text


def test_an_empty_prediction_stays_in_the_mean():
    reference = "one two three four"
    scores = score([reference, ""], [reference] * 2, metrics=["rouge", "bleu", "meteor-exact"])
    assert all(scores.per_row(name)[1] == 0 for name in scores.names)
    assert scores["rouge1"] == 50
    assert scores["bleu"] == pytest.approx(100 * math.exp(1 - 8 / 4))


def test_bleu_is_sacrebleus(xsum):
    predictions, references = xsum
    scores = score(predictions, references, metrics=["bleu"])
    assert scores["bleu"] == pytest.approx(
        sacrebleu.corpus_bleu(predictions, [references], force=True).score
    )
    rows = [sacrebleu.sentence_bleu(p, [r]).score for p, r in zip(*xsum, strict=True)]
    assert scores.per_row("bleu") == pytest.approx(rows)


@pytest.mark.filterwarnings("ignore:\\s*The hypothesis contains 0")
def test_headline_bleu_is_nltks(xsum):
    from nltk.translate.bleu_score import corpus_bleu, sentence_bleu

    tokenize, weights = sacrebleu.BLEU().tokenizer, (0.4, 0.3, 0.3)
    predictions = [tokenize(text).split() for text in xsum[0]]
    references = [[tokenize(text).split()] for text in xsum[1]]
    result = score(*xsum, metrics=["bleu-headline"]).to_dict()["bleu-headline"]
    rows = [sentence_bleu(r, p, weights) for p, r in zip(predictions, references, strict=True)]
    assert result["score"] == pytest.approx(100 * corpus_bleu(references, predictions, weights))
    assert result["row_mean"] == pytest.approx(100 * np.mean(rows))


def test_meteor_matches_stems_and_synonyms_only_when_asked(wordnet):
    scores = score("the car stopped", "the auto stops", metrics=["meteor", "meteor-exact"])
    # Banerjee and Lavie's formula: F × (1 − 0.5 × (chunks / matches)³).
    assert scores["meteor"] == pytest.approx(100 * (1 - 0.5 / 27))
    assert scores["meteor-exact"] == pytest.approx(100 / 3 * 0.5)


def test_intervals_match_scipys(xsum):
    from scipy.stats import bootstrap

    scores = score(*xsum, samples=5000)
    theirs = bootstrap([scores.per_row("rouge2")], np.mean, method="percentile", rng=0)
    ours = scores.to_dict()["rouge2"]["interval"]["f"]
    assert ours == pytest.approx(list(theirs.confidence_interval), abs=0.12)


def test_the_paired_test_matches_scipys_exact_one(xsum):
    from scipy.stats import permutation_test

    predictions, references = (side[:12] for side in xsum)
    system = score(predictions, references, samples=20_000)
    baseline = score([text[:70] for text in predictions], references, samples=20_000)
    gaps = system.per_row("rouge1") - baseline.per_row("rouge1")
    exact = permutation_test([gaps], np.mean, permutation_type="samples").pvalue
    test = compare(system, baseline)["rouge1"]
    assert 0.01 < exact < 0.9
    assert test["p_value"] == pytest.approx(exact, abs=0.01)
    assert test["interval"][0] < test["difference"] < test["interval"][1]
    assert test["difference"] == pytest.approx(gaps.mean())


def test_no_difference_and_one_row_are_never_significant(xsum):
    scores = score(*xsum, metrics=["rouge", "bleu"])
    for test in compare(scores, scores).values():
        assert test == {"difference": 0, "interval": [0, 0], "p_value": 1}
    assert compare(score("a b", "a b"), score("c", "a b"))["rouge1"]["p_value"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: score(["a"] * 3, ["a"] * 2), "3 predictions but 2 references"),
        (lambda: score([], []), "no rows"),
        (lambda: score([None], ["a"]), "row 1 is NoneType"),
        (lambda: score(["a"], [["a", "b"]]), "row 1 is list"),
        (lambda: score("a " * 30_000, "a"), "limit of 50,000"),
        (lambda: score("a " * 6000, "a " * 5000), "6,000 words against 5,000"),
        (lambda: score("a", "a", lang="fr"), "en, bn, any"),
        (lambda: score("a", "a", preset="perl"), "pyrouge, files2rouge"),
        (lambda: score("a", "a", metrics=[]), "Choose from rouge"),
        (lambda: score("a", "a", samples=-1), "`samples`"),
        (lambda: score(HEADLINE, HEADLINE, lang="bn", metrics=["meteor"]), "meteor-exact"),
        (lambda: compare(score("a", "a"), score("a", "a", lang="any")), "same settings"),
        (lambda: compare(score("a", "a"), score("a", "b")), "same references"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


TEXTS = st.text(max_size=30) | st.lists(
    st.sampled_from(["cat", "Cats", "went", "go", "n't", ".", "?", "(", "\n", "<q>", "দাবি", "।"])
).map(" ".join)


@given(TEXTS, TEXTS, st.sampled_from(["pyrouge", "files2rouge"]))
def test_swapping_the_texts_swaps_precision_and_recall(first, second, preset):
    # English rows keep the language from following the references.
    rest = ["a", "b"]
    there = next(score([first, *rest], [second, *rest], preset=preset).rows())
    back = next(score([second, *rest], [first, *rest], preset=preset).rows())
    for name in ("rouge1", "rouge2"):
        assert there[name]["p"] == back[name]["r"]
    assert 0 <= there["rougeL"]["f"] <= there["rouge1"]["f"] <= 100


@given(TEXTS, st.sampled_from(["en", "bn"]))
def test_splitting_loses_no_word(text, lang):
    split, whole = (rouge_sentences(text, lang, "pyrouge", flag) for flag in (True, False))
    assert [word for s in split for word in s] == [word for s in whole for word in s]
