"""How many words a summary should have."""

from dataclasses import dataclass, replace
from typing import Self

from guided_fairseq.document.blocks import Kind
from guided_fairseq.document.document import Document
from guided_fairseq.pipeline.request import Options, Request
from guided_fairseq.text.words import TOKENS_A_WORD

# About two windows of a news model. A shorter text is a story, whose start says the most.
LONG_DOCUMENT = 1600  # words
# A model that must write some tokens pads the summary of a text with under twice as many words.
_SHORT_TEXT = 2
_USUAL_WORDS, _MOST_WORDS = 60, 90
_WORDS_A_POINT, _MOST_FOR_A_POINT = 20, 60
_WORDS_A_FILE, _MOST_FOR_FILES = 30, 300
_SHARE_OF_LONG, _LEAST_FOR_LONG, _MOST_FOR_LONG = 0.04, 100, 200


@dataclass(frozen=True)
class Length:
    aim: float
    least: float
    most: float
    is_filled: bool = True  # if not, the summary stops when the document has said what it has
    points: int | None = None  # how many offers it is to have

    @classmethod
    def about(cls, words: float) -> Self:
        slack = max(5, words / 5)
        return cls(words, max(1, words - slack), words + slack)

    @classmethod
    def usual(cls, document_words: int, is_steered: bool) -> Self:
        """With nothing to steer it, nothing says where to stop either, so it has less room."""
        aim = max(1, min(_USUAL_WORDS, document_words / 2))
        return cls(aim, 1, min(_MOST_WORDS, document_words) if is_steered else 1.2 * aim, False)

    def within(self, options: Options) -> Self:
        """The limits in tokens hold too."""
        least = max(self.least, (options.min_len or 0) / TOKENS_A_WORD)
        most = max(self.most, 1.5 * least) if least > self.aim else self.most
        most = min(most, options.max_len / TOKENS_A_WORD) if options.max_len else most
        aim = min(max(self.aim, 1.2 * least if least > self.aim else 0), 0.85 * most + 1, most)
        is_bound = (least, most) != (self.least, self.most)
        return replace(self, aim=aim, least=min(least, most), most=most) if is_bound else self


def length_for(request: Request, document: Document, least_tokens: int) -> Length | None:
    """None for one story of a usual size, of which nothing is asked that has a length.

    `least_tokens` is the fewest that the model writes when it is left to itself.
    """
    size, files = len(document.split()), len(request.document.files)
    is_talk = any(sentence.block.kind == Kind.TURN for sentence in document.sentences)
    if request.words:
        length = Length.about(request.words)
    elif request.bullets:
        length = Length(_WORDS_A_POINT * request.bullets, 1, _MOST_FOR_A_POINT * request.bullets)
    elif files and not request.focus:
        aim = min(max(_USUAL_WORDS, _WORDS_A_FILE * files), _MOST_FOR_FILES, 0.7 * size)
        length = replace(Length.about(aim), least=1)
    elif size >= LONG_DOCUMENT and not request.focus:
        aim = min(max(_LEAST_FOR_LONG, _SHARE_OF_LONG * size), _MOST_FOR_LONG)
        length = replace(Length.about(aim), least=1)
    elif request.focus or is_talk or size < _SHORT_TEXT * least_tokens:
        length = Length.usual(size, is_steered=bool(request.focus or request.guidance))
    else:
        return None
    return replace(length, points=request.bullets).within(request.options)
