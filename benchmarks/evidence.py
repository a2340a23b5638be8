"""Measures `find_evidence` without a model, on sentences whose origin is known.

GSUM_DATA=... python benchmarks/evidence.py [SPLIT]

Names and numbers to swap are found by spaCy's entity recognizer, which the product does not use.
On cnn/test, 90% of 152 swapped numbers are flagged, 97% of 1,804 names, and 59% of 264 names that
open a sentence. So are 12% of the references' true sentences.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterator

import regex
import spacy
from measuring import corpus_rows
from tabulate import tabulate

from guided_fairseq.pipeline.evidence import Evidence, find_evidence
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

SHORTEST = 12  # words in a sentence that is cut up
NAMES, NUMBERS = {"PERSON", "GPE", "ORG"}, {"CARDINAL", "MONEY", "PERCENT"}
Trial = tuple[str, bool]


def read(name: str) -> list[tuple[str, str]]:
    return [(row.source, row.target or "") for row in corpus_rows(name)]


def merged(document: str, summary: str) -> Evidence:
    found = find_evidence(document, summary)
    sources = sorted({number for item in found for number in item.sources})
    return Evidence(summary, sources, [text for item in found for text in item.unsupported])


def origin_trials(document: str, other: str, generator: random.Random) -> Iterator[Trial]:
    sentences = split_sentences(document)
    long = [n for n, sentence in enumerate(sentences, 1) if len(sentence.split()) >= SHORTEST]
    if len(long) < 2:
        return
    first, second = generator.sample(long, 2)
    one, two = sentences[first - 1].split(), sentences[second - 1].split()
    kept = sorted(generator.sample(range(len(one)), len(one) // 2))
    made = {
        "A copied sentence": (one, [first]),
        "Half of a sentence's words": ([one[place] for place in kept], [first]),
        "Halves of two sentences": (one[: len(one) // 2] + two[len(two) // 2 :], [first, second]),
    }
    for name, (text, origin) in made.items():
        found = merged(document, " ".join(text))
        yield f"{name}: exactly its origin is found", found.sources == sorted(origin)
        yield "Any of those three: something is flagged", bool(found.unsupported)
    foreign = merged(document, generator.choice(split_sentences(other)))
    yield "A sentence of another article: it gets a source", bool(foreign.sources)


def reference_trials(document: str, reference: str) -> Iterator[Trial]:
    for item in find_evidence(document, reference):
        yield "A sentence of the reference: it gets a source", bool(item.sources)
        yield "A sentence of the reference: something is flagged", bool(item.unsupported)


def swap_trials(documents: list[str], generator: random.Random) -> Iterator[Trial]:
    """Puts an entity of one article in the place of another's, unless that article spells it."""
    recognizer = spacy.load("en_core_web_sm", enable=["ner"])
    picked = [
        (document, sentence)
        for document in documents
        for sentence in generator.choices(split_sentences(document), k=3)
    ]
    parses = recognizer.pipe(sentence for _, sentence in picked)
    places = [
        (document, sentence, entity)
        for (document, sentence), parse in zip(picked, parses, strict=True)
        for entity in parse.ents
        if entity.label_ in NAMES or (entity.label_ in NUMBERS and regex.search(r"\d", entity.text))
    ]
    pool = defaultdict(list)
    for *_, entity in places:
        pool[entity.label_].append(entity.text)
    for document, sentence, entity in places:
        swapped = generator.choice(pool[entity.label_])
        if f" {' '.join(words(swapped))} " in f" {' '.join(words(document))} ":
            continue
        before, after = sentence[: entity.start_char], sentence[entity.end_char :]
        kind = "name inside the sentence" if words(before) else "name that opens the sentence"
        kind = kind if entity.label_ in NAMES else "number"
        flagged = merged(document, before + swapped + after).unsupported
        yield f"A swapped {kind}: it is flagged", any(t in swapped or swapped in t for t in flagged)


def main(split: str = "test") -> None:
    for corpus in ("cnn", "bangla"):
        rows, generator = read(f"{corpus}/{split}"), random.Random(0)
        trials: list[Trial] = []
        for place, (document, reference) in enumerate(rows):
            trials += origin_trials(document, rows[place - 1][0], generator)
            trials += reference_trials(document, reference)
        if corpus == "cnn":
            trials += swap_trials([document for document, _ in rows], generator)
        outcomes = defaultdict(list)
        for name, outcome in trials:
            outcomes[name].append(outcome)
        table = [(name, 100 * sum(each) / len(each), len(each)) for name, each in outcomes.items()]
        print(tabulate(sorted(table), [f"{corpus}/{split}", "%", "of"], floatfmt=".1f"), end="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
