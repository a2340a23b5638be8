"""How a message names an option: as a field for a script, and as a control for the page."""

from starlette.requests import Request

from guided_fairseq.messages import as_flag

_CONTROLS = {
    "document": "the document",
    "summary": "the summary",
    "focus": "the question",
    "highlight": "the highlights",
    "words": "“Length in words”",
    "bullets": "“Bullet points”",
    "keywords": "“Keywords”",
    "avoid": "“Words to avoid”",
    "strength": "“Strength”",
}
_OF_THE_SERVER = {"model", "precision", "device", "compile", "writer_url"}


def is_from_the_page(request: Request) -> bool:
    return "gsum-page" in request.headers


def as_control(option: str, value: str) -> str:
    """What the page cannot set, a command can."""
    command = "serve" if option in _OF_THE_SERVER else "summarize"
    return _CONTROLS.get(option) or f"“gsum {command} {as_flag(option, value)}” in a terminal"
