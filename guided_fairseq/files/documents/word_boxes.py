"""The answers in a Word form: tick boxes of each kind, and choices from a list."""

from guided_fairseq.files.documents.word_styles import (
    Element,
    Styles,
    attribute,
    child,
    is_on,
    namespace,
    text_run,
    value,
)
from guided_fairseq.text.typography import TICKED, UNTICKED

# The places of boxes in the fonts of symbols. Word stores each as it is, or with 0xF000 added.
_BOXES = {
    "wingdings": dict.fromkeys(b"\x6f\x70\x71\x72\xa8", UNTICKED)
    | dict.fromkeys(b"\x78\xfd\xfe", TICKED),
    "wingdings 2": dict.fromkeys(b"\x2a\xa3", UNTICKED) | dict.fromkeys(b"QRST", TICKED),
}
_ORNAMENTS = (0x70, 0x71, 0x72)  # these shadowed squares are also common as plain bullets


def box_in_font(character: str, font: str, *, is_bullet: bool = False) -> str | None:
    if character in (TICKED, UNTICKED, "☑"):
        return character
    code = ord(character) & ~0xF000 if len(character) == 1 else 0
    return None if is_bullet and code in _ORNAMENTS else _BOXES.get(font.lower(), {}).get(code)


def write_answers(root: Element, styles: Styles) -> None:
    w = namespace(root)
    for control in root.findall(f".//{w}sdtPr/{{*}}checkbox"):
        _write_control(control)
    for field in root.findall(f".//{w}fldChar/{w}ffData"):
        if answer := _choice(field):
            run = field.getparent().getparent()
            run.addprevious(text_run(answer, run))
    for symbol in root.findall(f".//{w}sym"):
        code = int(attribute(symbol, "char") or "0", 16) & 0xFFFF
        if box := box_in_font(chr(code), attribute(symbol, "font") or ""):
            symbol.tag, symbol.text = f"{w}t", box
    for text in root.iter(f"{w}t"):
        if len(said := (text.text or "").strip()) == 1:
            box = box_in_font(said, styles.font(text.getparent()))
            text.text = f" {box} " if box else text.text


def _write_control(control: Element) -> None:
    """Its author may have chosen any two signs for it, so only its state is trusted."""
    properties = control.getparent()
    box = TICKED if is_on(child(control, "checked")) else UNTICKED
    properties.remove(control)
    content = child(properties.getparent(), "sdtContent")
    if content is None:
        return
    if (sign := next(content.iter("{*}t", "{*}sym"), None)) is None:
        next(content.iter("{*}p"), content).append(text_run(box, content))
    else:
        label = (sign.text or "").strip()[1:]
        sign.tag, sign.text = f"{namespace(content)}t", box + label


def _choice(field: Element) -> str:
    """In one of the older form fields. Mammoth reads their tick boxes and typed answers."""
    choices = [attribute(each) or "" for each in field.iterfind("{*}ddList/{*}listEntry")]
    chosen = int(value(field, "ddList/result") or value(field, "ddList/default") or 0)
    return choices[chosen] if 0 <= chosen < len(choices) else ""
