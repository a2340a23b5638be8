"""Subject, relation and object, read off spaCy's dependency parse."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from guided_fairseq.guidance import english

Token = Any  # spaCy's, which is optional

_OBJECTS = ("dobj", "attr", "acomp", "oprd")
_HELPERS = ("aux", "auxpass", "neg", "prt")
# Clauses and list items give triples of their own, so a phrase leaves them out.
_OUTSIDE_PHRASE = {"acl", "advcl", "appos", "cc", "ccomp", "conj", "parataxis", "preconj", "relcl"}
_CONTRACTED = {"n't", "'m", "'re", "'ve", "'ll", "wo", "ca"}
_NOT_ASSERTED = {"if", "unless", "whether"}
# Long lists would give a triple for every subject with every object.
_MOST_CONJUNCTS = 8


class Triple(NamedTuple):
    subject: str
    relation: str
    object: str


def parsed_triples(sentences: Iterable[str]) -> list[Triple]:
    statements = (one for one in sentences if not one.rstrip("\"'”’").endswith("?"))
    tokens = english.tokens(statements, parser=True)
    return [triple for _, token in tokens for triple in _triples(token)]


def _triples(token: Token) -> Iterator[Triple]:
    if token.dep_ == "appos" and {token.pos_, token.head.pos_} == {"PROPN", "NOUN"}:
        name, description = sorted((token, token.head), key=lambda one: one.pos_ != "PROPN")
        yield Triple(_phrase(name), "is", _phrase(description))
    if token.pos_ not in ("VERB", "AUX") or token.dep_ in ("aux", "auxpass", "amod", "xcomp"):
        return
    if _is_condition(token):
        return
    for subject in _subjects(token):
        for relation, target in _predicates(token):
            if not {subject.tag_, target.tag_} & {"WP", "WDT"}:  # "what" names nothing
                yield Triple(_phrase(subject), relation, _phrase(target))


def _is_condition(verb: Token) -> bool:
    """As in "if they win" and "should they win"."""
    if verb.dep_ == "advcl" and verb.left_edge.lower_ == "should":
        return True
    return any(mark.lower_ in _NOT_ASSERTED for mark in _children(verb, "mark"))


def _children(token: Token, *labels: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in labels]


def _listed(tokens: Iterable[Token]) -> list[Token]:
    """Each token, and those joined to it by "and" or a comma."""
    members = (one for token in tokens for one in (token, *token.conjuncts) if one.pos_ != "VERB")
    return list(dict.fromkeys(members))[:_MOST_CONJUNCTS]


def _meant(token: Token, verb: Token) -> Token:
    """The noun that "who", "which" or "that" stands for; any other token is itself."""
    return verb.head if verb.dep_ == "relcl" and token.tag_ in ("WP", "WDT") else token


def _subjects(verb: Token) -> list[Token]:
    # A verb without a subject shares that of the verb it is joined to.
    while not (own := _children(verb, "nsubj", "nsubjpass")):
        if verb.dep_ == "acl" and verb.tag_ in ("VBG", "VBN"):
            return [verb.head]
        if not (verb.dep_ == "conj" or (verb.dep_ == "advcl" and verb.tag_ == "VBG")):
            return []
        verb = verb.head
    return [_meant(subject, verb) for subject in _listed(own)]


def _verb_phrase(verb: Token) -> str:
    helpers = _children(verb, *_HELPERS)
    # "was arrested and charged": the second verb shares the first one's auxiliaries.
    first = verb
    while first.dep_ == "conj" and not _children(first, "aux", "auxpass", "nsubj", "nsubjpass"):
        first = first.head
    if first != verb and first.tag_ == verb.tag_ and _children(first, "aux", "auxpass"):
        helpers += _children(first, "aux", "auxpass", "neg")
    return " ".join(map(_in_full, sorted([*helpers, verb], key=lambda token: token.i)))


def _in_full(token: Token) -> str:
    """A word of a verb phrase in lower case, with any contraction undone."""
    if token.norm_ == "'s":
        return "has" if token.dep_ == "aux" and token.head.tag_ == "VBN" else "is"
    return token.norm_ if token.lower_.replace("’", "'") in _CONTRACTED else token.lower_


def _predicates(verb: Token) -> Iterator[tuple[str, Token]]:
    """The relations that a verb states, each with the head of its object."""
    pending = [(verb, "")]
    while pending:
        verb, before = pending.pop()
        receivers = [_phrase(one) for one in _children(verb, "dative") if one.pos_ != "ADP"]
        relation = " ".join([before + _verb_phrase(verb), *receivers])
        targets = [_meant(target, verb) for target in _listed(_children(verb, *_OBJECTS))]
        for target in targets or _children(verb, "npadvmod"):
            yield relation, target
        # As in OpenIE, the object joins the relation when a preposition follows it.
        if targets:
            relation += f" {_phrase(targets[0])}"
        # "plans to build a dam" is one relation.
        pending += [(inner, f"{relation} ") for inner in _children(verb, "xcomp")]
        for preposition, target in _prepositions(verb):
            yield f"{relation} {preposition}", target
            # "is on course for the title" must not become "is for the title".
            if not targets and target.i > verb.i and not target.conjuncts:
                relation += f" {preposition} {_phrase(target)}"
                targets = [target]


def _prepositions(verb: Token) -> Iterator[tuple[str, Token]]:
    for outer in _listed(_children(verb, "prep", "agent", "dative")):
        words = [outer]
        if not _children(outer, "pobj"):
            words += _children(outer, "prep")[:1]  # "out of"
        for target in _listed(_children(words[-1], "pobj")):
            yield " ".join(word.lower_ for word in words), _meant(target, verb)


def _phrase(head: Token) -> str:
    kept, pending = [], [head]
    while pending:
        token = pending.pop()
        kept.append(token)
        # Further from the head, a list is part of the phrase: "the sale of oil and gas".
        skipped = _OUTSIDE_PHRASE if token == head else _OUTSIDE_PHRASE - {"cc", "conj"}
        pending += [child for child in token.children if child.dep_ not in skipped]
    words = [token.i for token in kept if token.dep_ != "punct" or token == head]
    first, last = min(words), max(words)
    # Of the punctuation, only hyphens and the like, which touch both their neighbours, stay.
    places = set(words) | {
        token.i
        for token in kept
        if first < token.i < last and not (token.whitespace_ or token.nbor(-1).whitespace_)
    }
    return "".join(
        token.text_with_ws if token.i + 1 in places else f"{token.text} "
        for token in head.doc[first : last + 1]
        if token.i in places
    ).strip()
