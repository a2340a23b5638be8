"""What writes a draft. To add a writer, subclass `Writer` and name it here."""

from guided_fairseq.inference.chat_model import AnyModel, ChatModel
from guided_fairseq.pipeline.writer import Writer
from guided_fairseq.writers.answer import AnswerWriter
from guided_fairseq.writers.chat import ChatWriter
from guided_fairseq.writers.guided import GuidedWriter
from guided_fairseq.writers.headline import HeadlineWriter
from guided_fairseq.writers.quote import QuoteWriter
from guided_fairseq.writers.raw import RawWriter


def writers_for(model: AnyModel) -> list[Writer]:
    """The first that takes a brief writes it."""
    if isinstance(model, ChatModel):
        return [ChatWriter(model), QuoteWriter(model)]
    kinds = (RawWriter, HeadlineWriter, AnswerWriter, QuoteWriter, GuidedWriter)
    return [kind(model) for kind in kinds]
