import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.text.inflections import base_forms
from guided_fairseq.text.lists import split_list


@pytest.mark.parametrize(
    ("typed", "items"),
    [
        (" otters ,, marsh,", ["otters", "marsh"]),
        ("26,000", ["26,000"]),
        ("tax,$1,250,000 fine,১,০০,০০০", ["tax", "$1,250,000 fine", "১,০০,০০০"]),
        ("2019,2020,1,2", ["2019", "2020", "1", "2"]),
        ("\"Paris, Texas\", “a, b” ,'O'Neil, Jr'", ["Paris, Texas", "a, b", "O'Neil, Jr"]),
        ('the "big, bad" wolf, x', ['the "big, bad" wolf', "x"]),
        ('"Paris, Texas" budget', ['"Paris, Texas" budget']),
        ("'90s, '80s, the Smiths', x", ["'90s", "'80s", "the Smiths'", "x"]),
        ('12" pipe, 3" nail', ['12" pipe', '3" nail']),
        ("'90s, rock 'n' roll", ["'90s", "rock 'n' roll"]),
        ("雨，桥\r\nriver", ["雨", "桥", "river"]),
    ],
)
def test_a_list_as_people_type_it(typed, items):
    assert split_list(typed) == items


@given(st.lists(st.text("ab1 ,'\n", max_size=50).map(str.strip).filter(bool)))
def test_quotes_protect_any_comma(items):
    assert split_list(", ".join(f'"{item}"' for item in items)) == items


@pytest.mark.parametrize(
    "forms",
    [
        "tax Taxes taxed taxing",
        "flood floods flooding",
        "sale sales",
        "MP MPs",
        "say says said",
        "1990 1990s",
        "bus buses",
        "class classes",
        "city cities",
        "child children",
        "stop stopped stopping",
        "Korean Koreans",
        "café cafés",
        "নদী নদীর নদীগুলোতে",
        "সরকার সরকারের সরকারকে",
        "আদালত আদালতে আদালতের",
        "শিক্ষক শিক্ষকের শিক্ষককে শিক্ষকরা",
    ],
)
def test_inflections_match(forms):
    assert len(set(base_forms(forms))) == 1


@pytest.mark.parametrize(
    "pair",
    ["new news", "tax taxi", "even evening", "universe university", "bring breed", "a as", "us we"],
)
def test_other_words_do_not(pair):
    assert len(set(base_forms(pair))) == 2
