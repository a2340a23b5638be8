"""The texts are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.text.phrases import PhraseFinder


@pytest.mark.parametrize(
    ("typed", "sentence", "found"),
    [
        ("Williams", "William Street has a new bakery.", None),
        ("williams", "They live on William Street.", None),
        ("William", "The prize went to Williams.", None),
        ("Peters", "Peter Lane is closed.", None),
        ("Banks", "Bank Street has a new bakery.", None),
        ("Manning", "A man spoke to Manning.", "Manning"),
        ("man", "They like Manning.", None),
        ("U.S.", "Tell us about it.", None),
        ("U.S.", "Prices rose in the US again.", "US"),
        ("Williams", "It is Williams's turn.", "Williams"),
        ("Democrat", "Two Democrats voted for it.", "Democrats"),
        ("MP", "Ten MPs voted for it.", "MPs"),
        ("Bridges", "The bridge is closed.", "bridge"),
        ("tax", "Taxes rise in May.", "Taxes"),
        ("close", "Council Closed the Old Bridge", "Closed"),
        ("26,000", "It cost 26000 pounds.", "26000"),
        ("26,000", "It cost 4,000 pounds.", None),
        ("26", "It cost 26,000 pounds.", None),
        ("4.5", "Only 4 of 5 came.", None),
        ("40", "গ্রামে ৪০টি ঘর ডুবেছে।", "৪০"),
        ("!", "Yes!", None),
    ],
)
def test_what_a_typed_phrase_matches(typed, sentence, found):
    assert [each.spelling for each in PhraseFinder([sentence]).find(typed)] == [found] * bool(found)


@given(st.integers(0, 10**9), st.integers(0, 10**9))
def test_a_number_matches_its_value_however_it_is_written_and_no_other(number, other):
    finder = PhraseFinder([f"We sold {other:,} maps.", f"We sold {number} maps."])
    assert [each.place for each in finder.find(f"{number:,}")] == [0, 1][number != other :]
