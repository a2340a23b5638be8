"""Relation triples."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from guided_fairseq.errors import InputError
from guided_fairseq.guidance import english
from guided_fairseq.guidance.greedy import greedy_selection
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.relations import corenlp
from guided_fairseq.guidance.relations.triples import Triple, parsed_triples
from guided_fairseq.guidance.salience import most_salient, term_spread
from guided_fairseq.guidance.signals import Signal, as_prose, require, server_url
from guided_fairseq.guidance.terms import without_credits
from guided_fairseq.messages import Message
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

_DEFAULT_COUNT = 5


class Relations(Signal):
    backends = ("spacy", "corenlp")

    def __init__(self, options: GuideOptions) -> None:
        super().__init__(options)
        self._count = options.count("relations", _DEFAULT_COUNT)
        self._given_url: str | None = None
        self._url: str | None = None
        if self.backend == "spacy":
            model = english.require_spacy("Relation guidance")
            self.method = Message(
                "Relations: English only, from the parse of {} ({backend:spacy}).", model
            )
            return
        require("stanza", Message("{backend:corenlp}"), "pip install stanza")
        self.method = Message("Relations: English only, from Stanford OpenIE ({backend:corenlp}).")
        shared_url = None if "elasticsearch" in options.backends else options.url
        if shared_url and options.corenlp_url:
            raise InputError.naming("Give CoreNLP's address once: as {url} or as {corenlp_url}.")
        if url := options.corenlp_url or shared_url:
            option = Message("{url}" if shared_url else "{corenlp_url}")
            self._given_url = server_url(url, option, "http://localhost:9000")
        else:
            corenlp.check_local_corenlp()

    @contextmanager
    def prepared(self, oracle: bool) -> Iterator[None]:
        with ExitStack() as stack:
            if self._given_url:
                corenlp.check_server(self._given_url)
                self._url = self._given_url
            elif self.backend == "corenlp":
                self._url = stack.enter_context(corenlp.local_server(self.options.workers))
            yield

    def automatic(self, sources: list[str]) -> list[str]:
        results = []
        for source in sources:
            sentences = _sentences(source)
            texts = list(map(words, sentences))
            spread = term_spread(texts)
            # Parsing is the slow part, and the best triples are in the best sentences anyway.
            best = most_salient(texts, spread, self._count)
            flat = self._flat_triples([sentences[place] for place in best])
            places = most_salient(list(map(words, flat)), spread, self._count)
            results.append(as_prose([flat[place] for place in places]))
        return results

    def oracle(self, sources: list[str], references: list[str]) -> list[str]:
        results = []
        for source, reference in zip(sources, references, strict=True):
            flat = self._flat_triples(_sentences(source))
            places = greedy_selection(
                list(map(words, flat)), words(reference), self._count, fill=self.options.fill
            )
            results.append(as_prose([flat[place] for place in places]))
        return results

    def _flat_triples(self, sentences: list[str]) -> list[str]:
        if not sentences:
            return []
        if self._url:
            triples = corenlp.openie_triples(sentences, self._url)
        else:
            triples = parsed_triples(sentences)
        return [flattened(triple) for triple in pruned(triples)]


def _sentences(source: str) -> list[str]:
    """The English sentences, with any that is too long to parse cut into pieces."""
    limit = english.LONGEST_SENTENCE
    return [
        piece
        for sentence in split_sentences(without_credits(source))
        if english.is_latin(sentence)
        for piece in (textwrap.wrap(sentence, limit) if len(sentence) > limit else [sentence])
    ]


def flattened(triple: Triple) -> str:
    """The three parts run together, as in Appendix A, and opened like a sentence."""
    text = " ".join(triple)
    return text[0].upper() + text[1:] if triple.subject.partition(" ")[0].islower() else text


def pruned(triples: list[Triple]) -> list[Triple]:
    """Without each triple whose words all lie within another's. Of equals, the first stays."""
    distinct: dict[frozenset[str], Triple] = {}
    for triple in triples:
        distinct.setdefault(frozenset(words(" ".join(triple))), triple)
    holders = defaultdict(list)
    for bag in distinct:
        for word in bag:
            holders[word].append(bag)
    # Only the triples that share its rarest word can hold a triple.
    return [
        triple
        for bag, triple in distinct.items()
        if bag and not any(bag < other for other in min((holders[w] for w in bag), key=len))
    ]
