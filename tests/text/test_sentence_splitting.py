import gzip
import json
import re
from itertools import islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guided_fairseq.errors import InputError
from guided_fairseq.text.sentences import sentence_starts, split_sentences
from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.words import words


@pytest.mark.parametrize(
    "marked",
    [
        "(CNN)Dr. Smith spoke. | He left.",
        'It is over, she said. | "We lost. | We go home." | Nobody argued.',
        "They wrote to me. | Nobody came.",
        "The U.S. Army left the U.S. | The war was over.",
        "J. K. Rowling met Gov. Jerry Brown at 5 p.m. Tuesday in St. Louis.",
        "She is No. 1 since Jan. 5. | He said no. | Then he left.",
        "It cost $3.5 million, i.e. too much. | See example.com for more.",
        '"Why?" he asked. | Yahoo! said nothing.',
        '"I think ... I know," he said.',
        "1. Open the box. | 2. Close it.",
        "He has MS. | Doctors agree.[12] | It is rare.",
        "The Dept. of Labor and Acme Inc. Chairman Lee agreed.",
        "it broke. | i cried! | why? | mr. lee knew.",
        "it affects life [ 13 ] . | smith et al . , however , disagree .",
        "ড. ইউনূস ও মো. রফিক এসেছেন। | এম. এ. মান্নান আসেননি।",
        "প্রবৃদ্ধি ৩.৫ শতাংশ। | কেন? | কেউ জানে না।",
        "ডা. এস.এম. করিম ও লে. জেনারেল মোছা. রিনা বলেন",
        "তিনি বলেন, ‘আমরা যাব।’ | সভা শেষ হয়৷ | ১. প্রথম দাবি।",
        "বৃষ্টি হয়েছে. | ড. করিম আসেননি.",
        "Others are adverts, etc. | Few last a week.",
        "Pens, ink, etc. are free.",
        "মেজর (অব.) ড. করিম গতকাল হেঁটেছেন।",
        "Am 3. Mai bzw. 9. Juni hob sie ca. 700 Euro ab.",
        "هل أمطرت؟ | أغلق الجسر.",
    ],
)
def test_known_sentences(marked):
    assert split_sentences(marked.replace(" | ", " ")) == marked.split(" | ")


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("", []),
        ("今天下雨了。桥关闭了。", ["今天下雨了。", "桥关闭了。"]),
        (" \n ", []),
        ("A title\nThe story was\nwrapped here.", ["A title", "The story was wrapped here."]),
        ("one highlight\nanother one", ["one highlight", "another one"]),
        ("yet ,\nwe know little .", ["yet , we know little ."]),
        ('***\nHe left.\n"\nShe stayed.', ['*** He left. "', "She stayed."]),
        ("বৃষ্টি হয়েছে।কেন?জানি না", ["বৃষ্টি হয়েছে।", "কেন?", "জানি না"]),
    ],
)
def test_lines_and_missing_spaces(text, sentences):
    assert split_sentences(text) == sentences


def letters(text):
    """Less white space, and the hyphens that may have broken a word."""
    return re.sub(r"[\s\u00ad\u2010-]", "", text)


@given(st.text(alphabet="-aA1.?!…। \n\t\u2028\"')[]ডো,") | st.text())
def test_no_character_is_lost_or_moved(text):
    sentences = split_sentences(text)
    assert letters("".join(sentences)) == letters(text)
    starts = sentence_starts(text, sentences)
    cut = [text[start:end] for start, end in pairwise([*starts, None])]
    assert list(map(letters, cut)) == list(map(letters, sentences))
    assert all(sentence and sentence == " ".join(sentence.split()) for sentence in sentences)


def test_finds_the_published_sentences_of_pubmed_abstracts(data):
    with gzip.open(data / "pubmed/sample.jsonl.gz") as file:
        abstracts = [json.loads(line)["target"].split("\n") for line in islice(file, 40)]
    published = [" ".join(line.split()) for lines in abstracts for line in lines]
    whole = [line for line in published if line.endswith(" .") and " . " not in line]
    found = [one for lines in abstracts for one in split_sentences(" ".join(lines))]
    assert sum(any(one.endswith(line) for one in found) for line in whole) > 0.97 * len(whole) > 100


def test_stop_words_are_spelled_as_words_gives_them():
    assert set(words("The didn't হয়েছে হয়েছে এবং")) <= stop_words("en") | stop_words("bn")
    assert not {"world", "fire", "million"} & stop_words("en")
    with pytest.raises(InputError, match="en or bn"):
        stop_words("fr")
