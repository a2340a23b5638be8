"""What each statement of a meeting is worth. A news model garbles talk, so they are reported."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from guided_fairseq.document.blocks import Sentence
from guided_fairseq.guidance.salience import centralities, term_spread
from guided_fairseq.guidance.terms import STOP_WORDS, content_words
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.rules import focus
from guided_fairseq.rules.meetings.reported_speech import reported, short_name, statements
from guided_fairseq.rules.worth import Worth
from guided_fairseq.text.inflections import is_english
from guided_fairseq.text.words import words

# Chosen with benchmarks/focus.py, on the first half of QMSum's meetings.
_WEIGHTS = {
    "dense": 1.0,  # in content words
    "long": 0.1,
    "central": 0.5,
    "reported": 0.5,  # rather than quoted
    "housekeeping": -0.5,
    "vague": -0.15,
    "stumbling": -0.3,
    "named speaker": 0.5,
    "words": 0.1,
    "rare words": 1.5,  # all of the focus, where hardly any other statement has it
    "words near": 0.5,
    "words far": 0.5,
    "words before": 0.0,
    "meaning near": 0.5,
    "meaning far": 0.5,
    "meaning before": 0.25,
    "setting far": 0.25,
}
# People name a subject once and then talk of it, so a match counts for the statements around it.
_DISTANCES = np.arange(-36, 37)
_FADINGS = {
    "near": np.exp(-abs(_DISTANCES) / 3),
    "far": np.exp(-abs(_DISTANCES) / 12),
    "before": np.exp(-abs(_DISTANCES) / 6) * (_DISTANCES >= 0),
}
_FEWEST_WORDS, _RARE = 4, 2
_ABOUT_THE_MEETING = regex.compile(
    r"(?i)\b(?:the )?(?:whole |entire )?(?:meeting|group|team|present(?:ed|ing|ations?)"
    r"|(?:dis)?agreed?|conclusions?|decisions?|opinions?|recommend(?:ed)?|suggest(?:ed)?)\b"
)
_VAGUE = regex.compile(r"(?:It|That|This|These|Those|They)(?:'s|'re| is| are| was| will| would)\b")
_STARTS_AGAIN = regex.compile(
    r"(?i)\b(?:(?:it's|that's|I'm|we're|the|an?|to) (?:I|we|they|it's|that's|so|and|but|is)"
    r"|(?:it's|that's) it|an? (?:the|all)|the an?)\b"
)
_HOUSEKEEPING = regex.compile(
    r"(?i)\b(?:meetings?|presentations?|minutes|agenda|slides?|thanks?|sorry|questions?"
    r"|talk about|my name)\b"
)


def worth_in_meeting(transcript: Sequence[Sentence], asked: str, meaning: Meaning) -> Worth | None:
    """None if it is no transcript, or if nobody says a whole sentence."""
    said = [each for each in statements(transcript) if len(each.text.split()) >= _FEWEST_WORDS]
    quotes = list(map(reported, said))
    if not any(quotes):
        return None
    sentences, speakers = [each.text for each in said], [short_name(each.speaker) for each in said]
    names = {name: regex.compile(rf"(?i)\b{regex.escape(name)}\b(?:['’]s)?") for name in speakers}
    named = {name: pattern for name, pattern in names.items() if pattern.search(asked)}
    signs = _signs_of_substance(sentences, quotes)
    signs["named speaker"] = np.array([speaker in named for speaker in speakers])

    subjects, settings = _subjects_and_settings(asked, list(named.values()))
    found = (
        focus.match(list(subjects), sentences, meaning, list(subjects.values()))
        if subjects
        else None
    )
    if found and found.topics:
        signs["words"] = _top(found.by_words.max(0))
        has_all = found.by_words.max(0) > 0.99
        signs["rare words"] = has_all * (has_all.sum() <= _RARE)
        for name, scores in (("words", found.by_words), ("meaning", found.by_meaning)):
            for reach, weights in _FADINGS.items():
                signs[f"{name} {reach}"] = _spread(scores.max(0), weights)
    if settings:
        signs["setting far"] = _spread(focus.by_words(settings, sentences).max(0), _FADINGS["far"])
    worth = _top(np.sum([_WEIGHTS[name] * sign for name, sign in signs.items()], 0).clip(0.01))
    reports, scores = [""] * len(transcript), np.zeros(len(transcript))
    # One sentence of the transcript can hold several statements, of which it keeps the best.
    for own, report, statement in sorted(zip(worth, quotes, said, strict=True)):
        if report:
            reports[statement.place], scores[statement.place] = report, own
    return Worth(scores, reports, *((found.topics, found.notes) if found else ()))


def _signs_of_substance(sentences: list[str], quotes: list[str]) -> dict[str, np.ndarray]:
    texts = list(map(words, sentences))
    sizes = np.array(list(map(len, texts)))
    counts = Counter(word for text in texts for word in text)
    broken = {word for word, count in counts.items() if count < 3 and _is_broken(word)}
    return {
        "vague": np.array([bool(_VAGUE.match(each)) for each in sentences]),
        "stumbling": np.array(
            [bool(_STARTS_AGAIN.search(each) or broken & {*each.split()}) for each in sentences]
        ),
        "dense": np.array([len(set(content_words(each))) for each in sentences]) / (sizes + 5),
        "long": np.minimum(sizes, 25) / 25,
        "central": np.array(centralities(texts, term_spread(texts))),
        "reported": np.array(['"' not in quote for quote in quotes]),
        "housekeeping": np.array([bool(_HOUSEKEEPING.search(each)) for each in sentences]),
    }


def _is_broken(word: str) -> bool:
    return (
        word.isascii()
        and word.isalpha()
        and (len(word) < 3 or not is_english(word))
        and word not in STOP_WORDS
    )


def _subjects_and_settings(
    asked: str, names: list[regex.Pattern]
) -> tuple[dict[str, str], list[str]]:
    """In "What did she say of the case when presenting the design?", the case and the design."""
    subjects, settings = {}, []
    for topic in focus.topics_of(asked):
        parts = (_bare(part, names) for part in topic.split(" when ", 1))
        if parts_with_words := list(filter(content_words, parts)):
            subjects[topic] = parts_with_words[0]
            settings += parts_with_words[1:]
    return subjects, settings


def _bare(question: str, names: list[regex.Pattern]) -> str:
    """Less the speakers, and the words that any question about a meeting has."""
    for pattern in (*names, _ABOUT_THE_MEETING):
        question = pattern.sub(" ", question)
    return focus.without_asking(f"{question}?").strip("?. ")


def _spread(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _top(np.convolve(np.pad(scores, len(weights) // 2), weights, "valid").clip(0))


def _top(scores: np.ndarray) -> np.ndarray:
    return scores / (scores.max() or 1)
