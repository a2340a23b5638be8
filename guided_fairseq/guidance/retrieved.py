"""The summaries of similar training rows."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.retrieval.bm25 import Bm25Index
from guided_fairseq.guidance.retrieval.corpus import Corpus, Index, Query, text_key
from guided_fairseq.guidance.retrieval.search_index import SearchIndex
from guided_fairseq.guidance.signals import Signal, as_prose
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.text.sentences import split_sentences

_DEFAULT_COUNT = 5
# A server refuses a query of over 1,024 clauses. Both back ends are given the same terms.
_MOST_TERMS = 500


class Retrieved(Signal):
    backends = ("bm25", "elasticsearch")

    def __init__(self, options: GuideOptions) -> None:
        super().__init__(options)
        corpus = Corpus(options)
        self.files = corpus.files
        kind = Bm25Index if self.backend == "bm25" else SearchIndex
        self._by_source: Index = kind(corpus, "source", options)
        self._by_summary: Index = kind(corpus, "target", options)

    @contextmanager
    def prepared(self, oracle: bool) -> Iterator[None]:
        (self._by_summary if oracle else self._by_source).prepare()
        yield

    def automatic(self, sources: list[str]) -> list[str]:
        own = self._by_source.summary_keys(list(map(text_key, sources)))
        return self._search(self._by_source, sources, own)

    def oracle(self, sources: list[str], references: list[str]) -> list[str]:
        own = self._by_summary.summary_keys(list(map(text_key, sources)))
        barred = [keys | {text_key(text)} for keys, text in zip(own, references, strict=True)]
        return self._search(self._by_summary, references, barred)

    def _search(self, index: Index, texts: list[str], barred: list[set[str]]) -> list[str]:
        queries = [
            Query(dict(Counter(content_words(text)).most_common(_MOST_TERMS)), keys)
            for text, keys in zip(texts, barred, strict=True)
        ]
        return [
            "\n".join(as_prose(split_sentences(summary), " ") for summary in summaries)
            for summaries in index.search(queries, self.options.count("retrieved", _DEFAULT_COUNT))
        ]
