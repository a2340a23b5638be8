"""Turns the arguments of a Python call into one `Request` a document."""

import sys
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.value import GIVEN, Guidance
from guided_fairseq.messages import Message
from guided_fairseq.pipeline.request import Options, Request


def requests_of(
    documents: Any,
    options: Options,
    *,
    guidance: Any = None,
    keywords: Any = None,
    highlight: Any = None,
    avoid: Any = None,
    focus: Any = None,
    words: Any = None,
    bullets: Any = None,
) -> list[Request]:
    """Lists, arrays and columns are read by position, never by their own index."""
    texts = [documents] if isinstance(documents, str) else _in_order("documents", documents)
    if _is_one(guidance):
        guidances = [guidance] * len(texts)
    elif isinstance(documents, str):  # then a list holds the lines of its guidance
        guidances = [sum(map(_guidance, _in_order("guidance", guidance)), Guidance())]
    else:
        if isinstance(guidance, Set):
            raise InputError.naming("{guidance} takes a list or a column. A set has no order.")
        guidances = _one_each("guidance", _in_order("guidance", guidance), len(texts))
    count = None if isinstance(documents, str) else len(texts)
    lists = {"keywords": keywords, "highlight": highlight, "avoid": avoid}
    columns = [_list_for_each(name, value, count) for name, value in lists.items()]
    values = {"focus": focus, "words": words, "bullets": bullets}
    columns += [_one_for_each(name, value, count) for name, value in values.items()]
    return [
        request_of(number, options, *row)
        for number, row in enumerate(zip(texts, guidances, *columns, strict=True), 1)
    ]


def request_of(
    number: int,
    options: Options,
    text: Any,
    guidance: Any,
    keywords: Any = (),
    highlight: Any = (),
    avoid: Any = (),
    focus: Any = None,
    words: Any = None,
    bullets: Any = None,
) -> Request:
    if not (isinstance(text, str) or _is_missing(text)):
        raise InputError(f"Document {number} is {type(text).__name__}, not text.")
    return Request.of(
        text if isinstance(text, str) else "",
        f"Document {number}",
        options,
        guidance=_guidance(guidance),
        keywords=_items("keywords", keywords, str),
        highlight=_items("highlight", highlight, Integral),
        avoid=_items("avoid", avoid, str),
        focus=_focus(focus),
        words=_count("words", words),
        bullets=_count("bullets", bullets),
    )


def _guidance(value: Any) -> Guidance:
    if not _is_one(value):
        raise InputError.naming("{guidance} takes text, not {}.", type(value).__name__)
    if isinstance(value, Guidance):
        return value
    return Guidance.of(GIVEN, value) if isinstance(value, str) else Guidance()


def _focus(value: Any) -> str | None:
    topics = _items("focus", value, str)
    return "\n".join(topics) if isinstance(topics, list) else topics


def _count(name: str, value: Any) -> int | None:
    if _is_missing(value):
        return None
    # A column with an empty cell holds its whole numbers as floats.
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1:
        raise InputError.naming("{} takes a whole number, not {!r:.60}.", _option(name), value)
    return int(value)  # type: ignore[call-overload]


def _one_for_each(name: str, value: Any, count: int | None) -> list[Any]:
    """One value for all of `count` documents, or a list with one each."""
    if count is None or isinstance(value, str) or not isinstance(value, Iterable):
        return [value] * (1 if count is None else count)
    if isinstance(value, Set):
        raise InputError.naming("{} takes a list or a column. A set has no order.", _option(name))
    return _one_each(name, _in_order(name, value), count)


def _list_for_each(name: str, value: Any, count: int | None) -> list[Any]:
    """One list for all of `count` documents, or one each. None counts a lone string."""
    copies = 1 if count is None else count
    if _is_one(value) or not isinstance(value, Iterable):
        return [value] * copies
    items = list(value) if isinstance(value, Set | Mapping) else _in_order(name, value)
    # A pandas or Polars column has a cell for each document, even where the cells are strings.
    is_column = count is not None and type(value).__name__ == "Series"
    is_nested = any(
        not isinstance(item, str) and isinstance(item, Iterable | None) for item in items
    )
    if is_column or is_nested:
        return _one_each(name, items, copies)
    return [items] * copies


def _items(name: str, value: Any, kind: type) -> Any:
    if _is_missing(value):
        return None
    if isinstance(value, str) and (kind is str or not value):
        return value
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if wrong := [item for item in items if not isinstance(item, kind)]:
        wanted = "strings" if kind is str else "whole numbers"
        raise InputError.naming("{} takes {}, not {!r:.60}.", _option(name), wanted, wrong[0])
    return items


def _in_order(name: str, values: Any) -> list[Any]:
    is_table = hasattr(values, "columns")
    if is_table or isinstance(values, Mapping) or not isinstance(values, Iterable):
        raise InputError.naming(
            "{} takes a list or a column, not a {}.", _option(name), type(values).__name__
        )
    return list(values)


def _one_each(name: str, items: list[Any], count: int) -> list[Any]:
    if len(items) != count:
        raise InputError(f"There are {count} documents but {len(items)} items of {name}.")
    return items


def _option(name: str) -> Message:
    return Message(f"{{{name}}}")


def _is_one(value: Any) -> bool:
    return isinstance(value, str | Guidance) or _is_missing(value)


def _is_missing(value: Any) -> bool:
    """None, or an empty cell of a column."""
    pandas_cell = getattr(sys.modules.get("pandas"), "NA", None)
    return value is None or value is pandas_cell or (isinstance(value, float) and value != value)
