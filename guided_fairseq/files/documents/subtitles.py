"""WebVTT and SRT as a transcript: a line for each turn, with its speaker and without its times."""

import html
import io
from collections.abc import Iterator, Sequence

import regex
import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.parts import document_from, turn
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.transcripts import labelled
from guided_fairseq.text.words import one_line

_TIMES = regex.compile(r"(?m)^(?=.*\d:\d).*-->.*\n(?=.*\S)")
# YouTube starts a cue with an empty line, and the library would drop all that follows it.
_GAP_IN_A_CUE = regex.compile(r"(?<!\n)\n{2,}+(?!(?:.+\n)?.*-->|(?:NOTE|STYLE|REGION)\b)")
_LABEL = regex.compile(r"([^:]{1,60}): (.*)")
_OPENER = regex.compile(r"(\p{Lu}\p{Ll}+)(?:['’]\p{Ll}+)?,? (?:\p{Ll}|I\b)")
_VOICE = regex.compile(r"<v(?:\.[\w.-]+)?\s+([^<>]+)>")
_MARKUP = regex.compile(r"</?[\p{L}\d][^<>]*>|\{\\[^{}]*\}")
_ANOTHER_VOICE = regex.compile(r"(?:>>+|[-–] ?(?=\D)) *")
_STOP = regex.compile(r"\p{Sentence_Terminal}(?!\d)")
_PAUSE = 2  # seconds
_ROLLING_SHARE = 0.3
_LONGEST_RUN = 200  # characters; about a long sentence


def read_vtt(file: InputFile) -> Document:
    return _transcript(_captions(file, "vtt", "WebVTT"))


def read_srt(file: InputFile) -> Document:
    return _transcript(_captions(file, "srt", "SRT"))


def _captions(file: InputFile, format: str, name: str) -> list[webvtt.Caption]:
    as_saved = "\n".join(line.strip() for line in file.text().split("\n"))
    text = _GAP_IN_A_CUE.sub("\n", as_saved)
    try:
        captions = webvtt.from_buffer(io.StringIO(text), format).captions
    except (MalformedFileError, MalformedCaptionError):
        raise InputError(f"{file} is not {name} subtitles. If it is text, name it .txt.") from None
    captions = [each for each in captions if each.raw_text.strip()]
    # The library leaves out a cue that it cannot parse, and says nothing.
    if len(captions) < len(timed := list(_TIMES.finditer(text))):
        said = (each.lines[0].strip() for each in captions)
        lost = next(t for t in timed if not text[t.end() :].lstrip().startswith(next(said, "\0")))
        line = as_saved.split("\n").index(lost[0].strip()) + 1
        raise InputError(f"{file}, line {line}: these are not valid times for {name}. Mend them.")
    return captions


def _transcript(captions: Sequence[webvtt.Caption]) -> Document:
    cues = [list(_lines(each)) for each in captions]
    repeats = [
        bool(before and cue and cue[0] == before[-1])
        for before, cue in zip([[], *cues], cues, strict=False)
    ]
    # Automatic captions roll: each cue shows the last one's line again.
    rolls = sum(repeats) > _ROLLING_SHARE * len(cues)
    has_stops = sum(bool(_STOP.search(said)) for cue in cues for _, said in cue) > len(cues) / 20
    # Zoom starts each cue with a name, which may be any text that a person chose.
    labels = [found[1] for cue in cues if cue and (found := _LABEL.match(cue[0][1]))]
    all_have_names = len(set(labels)) < len(labels) > 0.8 * len(cues)
    turns: list[tuple[str, list[str]]] = []
    ended = 0
    for caption, cue, is_repeat in zip(captions, cues, repeats, strict=True):
        # With no full stops, only a pause shows where a sentence may end.
        is_new = not has_stops and caption.start_in_seconds - ended >= _PAUSE
        is_new |= bool(turns) and not has_stops and sum(map(len, turns[-1][1])) > _LONGEST_RUN
        ended = caption.end_in_seconds
        for at, (speaker, said) in enumerate(cue[rolls and is_repeat :]):
            if mark := _ANOTHER_VOICE.match(said):
                said, is_new = said[mark.end() :], True
            if not (speaker or at) and all_have_names and (found := _LABEL.match(said)):
                speaker, said = found.groups()
            elif not speaker and (label := labelled(said)):
                speaker, said = label
            if is_new or not turns or speaker not in ("", turns[-1][0]):
                turns.append((speaker, []))
            elif not at and _starts_afresh(turns[-1][1][-1], said):
                said = f"\n{said}"
            turns[-1][1].append(said)
            is_new = False
    return document_from(
        turn(who, "\n\n".join(map(one_line, " ".join(said).split("\n")))) for who, said in turns
    )


def _starts_afresh(before: str, said: str) -> bool:
    """Captions often leave out a full stop, and then only the capital of "We" or "And" shows it."""
    last, first, common = before.rpartition(" ")[2], _OPENER.match(said), stop_words("en")
    return bool(first and first[1].lower() in common and last.isalnum() and last not in common)


def _lines(caption: webvtt.Caption) -> Iterator[tuple[str, str]]:
    """Each with its speaker, or with "". One cue can hold two voices."""
    parts = ["", *_VOICE.split(caption.raw_text)]
    for speaker, said in zip(parts[::2], parts[1::2], strict=True):
        for line in said.split("\n"):
            if line := one_line(html.unescape(_MARKUP.sub("", line))):
                yield one_line(html.unescape(speaker)), line
