"""A model on a chat server, in the place of one that is loaded here."""

import math
from functools import cached_property
from pathlib import Path

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.value import GIVEN
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.inference.model import Model, load_reader
from guided_fairseq.runtime.formats import check_precision
from guided_fairseq.text.words import TOKENS_A_WORD


class ChatModel:
    """It has what the pipeline asks of a `Model`. Finding and checking still run here."""

    takes_guidance, trained_on, strength, least_tokens = True, (GIVEN,), 1.0, 0
    is_stock = is_stand_in = answers_questions = writes_headlines = False

    def __init__(self, name: str, url: str, precision: str, device: str | None) -> None:
        # The client takes a second to import.
        from guided_fairseq.inference.chat_server import ChatServer

        check_precision(precision)
        if name == DEFAULT_MODEL or not name.strip():
            raise InputError.naming("{writer_url} needs {model}, to name the server's model.")
        self.name, self.server, self.meaning = name, ChatServer(url, name), Meaning()
        self.precision, self.device = precision, device

    @cached_property
    def reader(self) -> Model | None:
        return load_reader(self.precision, self.device)

    @property
    def for_bangla(self) -> "ChatModel":
        return self

    def count_tokens(self, text: str) -> int:
        """A guess, since the protocol does not tell the model's vocabulary."""
        return math.ceil(TOKENS_A_WORD * len(text.split()))


AnyModel = Model | ChatModel


def load_any(
    name: str | Path, precision: str, device: str | None, compile: bool, writer_url: str | None
) -> AnyModel:
    if writer_url is None:
        return Model.load(name, precision, device, compile)
    return ChatModel(str(name), writer_url, precision, device)
