"""The two ends of composing: the outline before the search, and the summary after it."""

from collections.abc import Sequence
from dataclasses import replace

from guided_fairseq.document.document import as_document
from guided_fairseq.summarizing.composing.blocks import gather
from guided_fairseq.summarizing.composing.choosing import choose
from guided_fairseq.summarizing.composing.length import Length
from guided_fairseq.summarizing.composing.meetings import meeting_outline
from guided_fairseq.summarizing.composing.outline import Outline, outline_of
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.notes import Note
from guided_fairseq.summarizing.options import Options
from guided_fairseq.summarizing.steering import Steering
from guided_fairseq.summarizing.wishes import Wishes
from guided_fairseq.text.transcripts import is_transcript
from guided_fairseq.text.words import one_line

# A model that must write this many tokens pads a short text with inventions.
_HIGH_MINIMUM = 20
_SHORT_TEXT = 2.6  # times that minimum
_ON_THE_FOCUS = 0.5  # of the best sentence's worth
_NOTHING_TO_CUT = 25  # words
_LONGEST_WORD = 20  # characters, on average, in a script that has spaces


def plan_outline(
    wishes: Wishes, text: str, steering: Steering, model: Model, options: Options
) -> Outline | None:
    """None where the summary is the model's own, as it writes it."""
    is_asked = wishes.is_composed or steering.is_by_meaning
    if not text.strip() or not (is_asked or _is_short(text, model, options)):
        return None
    size = len(text.split())
    length = (
        Length.about(wishes.words)
        if wishes.words
        else Length.free(size, options.min_len, options.max_len)
    )
    if wishes.files and not (wishes.words or wishes.focus or options.max_len):
        length = Length.for_files(len(wishes.files), size)
    given = text, wishes.focus, str(steering.guidance), length, model.meaning
    outline = (is_transcript(text) and meeting_outline(*given)) or outline_of(*given)
    if not (wishes.words or outline.topics or outline.is_guided):  # nothing says where to stop
        outline = replace(outline, length=replace(length, most=min(length.most, 1.2 * length.aim)))
    is_one_sentence = len(outline.sentences) == 1 and size <= length.most
    if len(text) > _LONGEST_WORD * size:
        note = Note("Words were counted between spaces, of which {} has few.")
        return replace(outline, notes=[*outline.notes, note])
    if is_one_sentence or size <= (wishes.words or min(_NOTHING_TO_CUT, length.most)):
        note = Note("There is nothing to shorten in {}, so it is given as it is.")
        return replace(outline, notes=[*outline.notes, note], is_rewritten=False, is_whole=True)
    return outline


def _is_short(text: str, model: Model, options: Options) -> bool:
    least = model.card.search.get("min_len", 0)
    if least < _HIGH_MINIMUM or (options.min_len, options.max_len) != (None, None):
        return False
    room = _SHORT_TEXT * least
    return len(text.split()) < room and 0 < len(model.tokenizer.encode_source(text)) < room


def compose(
    outline: Outline, written: Sequence[str], model: Model, options: Options
) -> tuple[str, list[Note]]:
    def fits(text: str) -> bool:
        return not options.max_len or len(model.tokenizer.encode_target(text)) <= options.max_len

    if outline.is_whole and fits(outline.text):
        return one_line(outline.text), []
    blocks, is_checked = gather(outline, written, model.meaning)
    choice = choose(blocks, outline.length, fits, outline.turns)
    text, length, notes = choice.text, outline.length, []
    if not is_checked:
        notes.append(
            Note("The summary of {} was checked for names and numbers, but not by meaning.")
        )
    size = len(text.split())
    if not text:
        notes.append(Note("Found no whole sentence of {} that is short enough for the summary."))
    elif length.is_asked and not length.least <= size <= length.most:
        template = (
            "The summary of {} is {} than was asked: no whole sentences on its subject come nearer."
        )
        notes.append(Note(template, ("shorter" if size < length.least else "longer",)))
    places = [place for block in choice.blocks for place in block.places]
    if places and outline.topics and outline.worth[places].max() < _ON_THE_FOCUS:
        notes.append(Note("What {} says on the focus does not fit the length. Raise {words}."))
    return text, notes + _files_left_out(outline, places)


def _files_left_out(outline: Outline, places: Sequence[int]) -> list[Note]:
    if outline.turns is None:
        return []
    files, used = (
        len(as_document(outline.text).files),
        len({outline.turns[place] for place in places}),
    )
    template = "The summary of {} draws on {} of its {} files. Raise {words} to reach more."
    return [Note(template, (used, files))] if used < files else []
