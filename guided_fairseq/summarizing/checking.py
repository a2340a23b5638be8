"""Checks each sentence of a summary against its evidence by meaning."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from guided_fairseq.guidance.terms import without_credits
from guided_fairseq.summarizing.evidence import Evidence, find_evidence
from guided_fairseq.summarizing.meaning import Meaning
from guided_fairseq.summarizing.references import anchor, leans_back
from guided_fairseq.text.reported_speech import short_name
from guided_fairseq.text.sentences import sentence_starts, split_sentences
from guided_fairseq.text.transcripts import is_transcript, labelled
from guided_fairseq.text.words import one_line, words

_LIKELY = 0.5
_ADDRESS = regex.compile(
    r"(?i)(?:https?://|www\.)\S*\w|(?<![\w.-])[\w.-]+(?:@[\w.-]*\w|\.(?:com|org|net|gov)\b)"
)


def checked_evidence(document: str, summary: str, meaning: Meaning) -> list[Evidence]:
    """As `find_evidence`, with `follows`. A sentence that does not follow is `unsupported`."""
    sentences, found = split_sentences(document), find_evidence(document, summary)
    told = _with_speakers(document) if is_transcript(document) else sentences
    premises = [_premise(each, sentences, told) for each in found]
    verdicts = [_plain_verdict(each, sentences, document) for each in found]
    if asked := [place for place, verdict in enumerate(verdicts) if verdict is None]:
        chances = meaning.entailment([(premises[at], found[at].sentence) for at in asked])
        for place, chance in zip(asked, () if chances is None else chances, strict=False):
            verdicts[place] = bool(chance > _LIKELY)
    return [
        replace(
            each,
            follows=follows,
            unsupported=each.unsupported or [each.sentence] * (follows is False),
        )
        for each, follows in zip(found, verdicts, strict=True)
    ]


def _plain_verdict(evidence: Evidence, sentences: Sequence[str], document: str) -> bool | None:
    """None where it takes the model. Part of a sentence can lack its "not" or its "he claimed"."""
    said = words(evidence.sentence)
    if any(said == words(without_credits(sentences[number - 1])) for number in evidence.sources):
        return True
    addresses = _ADDRESS.findall(evidence.sentence)
    if any(address.lower() not in document.lower() for address in addresses):
        return False
    return None


def _with_speakers(transcript: str) -> list[str]:
    """Its sentences. "Ann said that…" follows only from one that says who spoke."""
    sentences, told, speaker = split_sentences(transcript), [], ""
    for sentence, at in zip(sentences, sentence_starts(transcript, sentences), strict=True):
        if not transcript[max(0, at - 80) : at].rpartition("\n")[2].strip() and (
            turn := labelled(sentence)
        ):
            speaker, sentence = short_name(turn[0]), turn[1]
        told.append(f"{speaker} said that {sentence}" if speaker else sentence)
    return told


def _premise(evidence: Evidence, sentences: Sequence[str], told: Sequence[str]) -> str:
    places = {number - 1 for number in evidence.sources}
    # The summary may name someone who is only "she" in its source.
    anchors = {anchor(place, sentences) for place in places if leans_back(sentences[place])}
    wanted = sorted(places | {place for place in anchors if place is not None})
    return one_line(without_credits(" ".join(told[place] for place in wanted)))
