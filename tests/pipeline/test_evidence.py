"""The texts here are model-written."""

import unicodedata
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_task import ROOT

from guided_fairseq import Document
from guided_fairseq.document.blocks import Origin
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.pipeline.evidence import Evidence, find_evidence
from guided_fairseq.pipeline.request import Options, Request
from guided_fairseq.text.sentences import split_sentences

ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
BANGLA = (ROOT / "examples/article.bn.txt").read_text(encoding="utf-8")


def unsupported(document, summary):
    return [text for item in find_evidence(document, summary) for text in item.unsupported]


def test_a_fused_a_distorted_and_an_invented_sentence():
    fused = "Conservation groups oppose the barrier and plan to file a lawsuit next month."
    distorted = "The storm damaged 460 homes in Lower Thistlewick."
    invented = "Penguins enjoy the opera."
    assert find_evidence(ARTICLE, f"{fused} {distorted}\n{invented}") == [
        Evidence(fused, [11, 13], []),
        Evidence(distorted, [4], ["460", "Lower Thistlewick"]),
        Evidence(invented, [], []),
    ]


def test_sources_are_counted_as_highlight_counts():
    for sentence in split_sentences(ARTICLE):
        [found] = find_evidence(ARTICLE, sentence)
        assert str(Request.of(ARTICLE, "", Options(), highlight=found.sources).guidance) == sentence


def test_a_bangla_headline_in_another_normal_form():
    headline = "সুনামগঞ্জে ৩ উপজেলায় বন্যা, 50,000 মানুষ পানিবন্দি, ৬০টি বিদ্যালয় বন্ধ"
    composed = BANGLA.replace("য\u09bc", "\u09df").replace("ড\u09bc", "\u09dc")
    assert composed != unicodedata.normalize("NFC", composed)
    [found] = find_evidence(composed, unicodedata.normalize("NFD", headline))
    assert (found.sources, found.unsupported) == ([1, 2, 4], ["৬০"])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1,000", "1000"),
        ("1,00,000", "one lakh"),
        ("five", "5"),
        ("twenty-five", "25"),
        ("two hundred and six", "206"),
        ("third", "3rd"),
        ("2.50", "2.5"),
        ("$4.8m", "$4,800,000"),
        ("48 million", "48000000"),
        ("৪০টি", "40"),
        ("তিনটি", "৩টি"),
        ("১ লাখ ২০ হাজার", "১২০০০০"),
        ("৭ দশমিক ৫", "৭.৫"),
        ("Obama's", "Obama"),
        ("Obama’s", "OBAMA"),
        ("Syrians", "Syria"),
        ("U.S.", "US"),
        ("Müller", "Mu\u0308ller"),
        ("Müller", "Muller"),
    ],
)
def test_two_spellings_are_one_thing(one, other):
    assert unsupported(f"It was {one} then.", f"It was {other} then.") == []
    assert unsupported(f"It was {other} then.", f"It was {one} then.") == []


@pytest.mark.parametrize(
    ("document", "summary", "flagged"),
    [
        ("It cost 48 million.", "It cost 48 billion.", ["48 billion"]),
        ("It cost 1,500.", "It cost 500, or 1.5.", ["500", "1.5"]),
        ("Five of the twenty left.", "Twenty-five left.", ["Twenty-five"]),
        ("They won 20-5.", "They won by 25.", ["25"]),
        ("He ran 100m.", "He ran 100 million.", ["100 million"]),
        ("Six died.", "Seven died, or seven left.", ["Seven", "seven"]),
        ("It was bad.", "No one came first.", []),
        ("It rained.", 'Officials said: "Floods came." Warning: Stay home.', []),
        ("It rained.", "The Dutch and the Dutch left.", ["Dutch"]),
        ("It rained.", "NASA left. Kenya's did too.", ["NASA", "Kenya"]),
        ("Jane Okoro left.", "Mary Okoro left with Sean O'Neill.", ["Mary", "Sean O'Neill"]),
        ("The European Union met.", "The EU and NATO met.", ["NATO"]),
        ("obama met merkel .", "Then Obama met Merkel and Macron.", ["Macron"]),
        ("They may vote.", "They vote in May.", ["May"]),
        ("In May they vote.", "They vote in May.", []),
        ("", "It has an iPhone.", ["iPhone"]),
    ],
)
def test_what_is_flagged(document, summary, flagged):
    assert unsupported(document, summary) == flagged


PIECES = ["Ann", "O'Neil", "U.S.", "1,000", "5", "hundred", "কোটি", "৪০টি", "ß", "İ", "\u200d", "$"]
TEXTS = st.lists(st.sampled_from([*PIECES, *" .,-\n"]) | st.characters(), max_size=40).map("".join)


@given(TEXTS, TEXTS)
def test_any_text_gives_evidence_that_points_into_it(document, summary):
    found = find_evidence(document, summary)
    assert [item.sentence for item in found] == split_sentences(summary)
    for item in found:
        assert set(item.sources) <= set(range(1, len(split_sentences(document)) + 1))
        assert all(text in item.sentence for text in item.unsupported)
    assert unsupported(summary, summary) == []


@pytest.mark.parametrize("filler", ["5 hundred ", "Big ", "9", "1,", "a.", "Rain fell. "])
def test_the_last_sentence_of_a_huge_document(filler):
    document = f"{filler * 30_000}\nOtters breed in 12 marshes."
    [found] = find_evidence(document, "Otters breed in twelve marshes.")
    assert (found.sources, found.unsupported) == ([len(Document(document).sentences)], [])


@pytest.mark.parametrize("corpus", ["cnn", "bangla"])
def test_real_references_mostly_have_evidence_in_their_own_article_alone(data, corpus):
    rows = list(islice(RowFile(data / f"{corpus}/test.jsonl.gz"), 40))

    def share_with_sources(shift):
        pairs = ((rows[place - shift].source, row.target) for place, row in enumerate(rows))
        found = [item for pair in pairs for item in find_evidence(*pair)]
        return sum(bool(item.sources) for item in found) / len(found)

    assert share_with_sources(0) > 0.8
    assert share_with_sources(1) < 0.15


def test_evidence_says_where_each_source_stands():
    notes = Document.of("# Roof\n\nThe gutters were cleared in May.", [Origin(0, slide=2)])
    talk = "Chair: We open in June.\nClerk: I agree.\nChair: Thank you.\nClerk: We hired two cooks."
    document = Document.together([("notes.pptx", notes), ("talk.txt", talk)])
    first, second = find_evidence(document, "The gutters were cleared. They hired two cooks.")
    assert (first.files, first.slides, first.sections) == (["notes.pptx"], [2], ["Roof"])
    assert (second.files, second.speakers, second.sections) == (["talk.txt"], ["Clerk"], None)
