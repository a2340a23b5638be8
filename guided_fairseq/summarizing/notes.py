"""What the product could not do for a document, in short sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from guided_fairseq.guidance.value import GIVEN, RETRIEVED
from guided_fairseq.messages import Message
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.requests import Plan


@dataclass(frozen=True)
class Note:
    """The parts of a `Message`, whose value 0 says which documents it is about."""

    template: str
    values: tuple[object, ...] = ()

    def about(self, documents: str) -> Message:
        return Message(self.template, documents, *self.values)


def notes_on(plan: Plan, model: Model, long: bool) -> Iterator[Note]:
    frames, trained_on = model.card.frames, model.card.trained_on
    if not plan.requests:
        yield Note("Found no text that the model reads in {}.")
    if plan.is_source_cut:
        remedy = "" if long else " {long:True} reads the whole."
        yield Note("Truncated the source of {} to {} tokens." + remedy, (frames.source.limit,))
    if plan.is_guidance_cut:
        yield Note("Truncated the guidance of {} to {} tokens.", (frames.guidance.limit,))
    is_retrieved = any(RETRIEVED in each.guidance.kinds for each in plan.steerings)
    if is_retrieved and RETRIEVED not in trained_on and GIVEN not in trained_on:
        yield Note(
            "The model was not trained on retrieved summaries, "
            "so it may copy other articles' facts into the summary of {}."
        )
