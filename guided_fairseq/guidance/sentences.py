"""Highlighted sentences."""

from guided_fairseq.guidance.greedy import greedy_selection
from guided_fairseq.guidance.sentence_predictor import bundled_predictor
from guided_fairseq.guidance.signals import Signal
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

DEFAULT_COUNT = 3


class Sentences(Signal):
    def automatic(self, sources: list[str]) -> list[str]:
        count = self.options.count("sentences", DEFAULT_COUNT)
        return ["\n".join(bundled_predictor().select(source, count)) for source in sources]

    def oracle(self, sources: list[str], references: list[str]) -> list[str]:
        count = self.options.count("sentences", DEFAULT_COUNT)
        return [
            "\n".join(oracle_sentences(source, reference, count, fill=self.options.fill))
            for source, reference in zip(sources, references, strict=True)
        ]


def oracle_sentences(source: str, reference: str, count: int, *, fill: bool) -> list[str]:
    sentences = split_sentences(source)
    places = greedy_selection(list(map(words, sentences)), words(reference), count, fill=fill)
    return [sentences[place] for place in places]
