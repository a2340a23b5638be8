"""What the product could not do for a document, in short sentences."""

from dataclasses import dataclass

from guided_fairseq.messages import Message


@dataclass(frozen=True)
class Note:
    """The parts of a `Message`, whose value 0 says which documents it is about."""

    template: str
    values: tuple[object, ...] = ()

    def about(self, documents: str) -> Message:
        return Message(self.template, documents, *self.values)
