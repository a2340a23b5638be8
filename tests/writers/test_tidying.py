"""The texts are model-written."""

import pytest

from guided_fairseq.writers.tidying import Tidier

DOCUMENT = 'The "Night Ferry" Captain saw otters near Waterford. He called it "a good sign."'


@pytest.mark.parametrize(
    ("written", "tidied"),
    [
        ('He called it "a good sign" The ferry left', 'He called it "a good sign." The ferry left'),
        ('He called it "a good sign"', 'He called it "a good sign."'),
        ('The "Night Ferry" Captain left.', None),
        ("He saw Otters near WaterFord.", "He saw otters near Waterford."),
        ("Otters live near Dublin.", None),
        ("he saw otters . he left .", "he saw otters. he left."),
        ("He saw otters.The ferry left.", "He saw otters. The ferry left."),
    ],
)
def test_slips_are_mended_and_nothing_else(written, tidied):
    assert Tidier(DOCUMENT)(written).split() == (tidied or written).split()
