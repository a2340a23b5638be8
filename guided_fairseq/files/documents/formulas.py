"""An equation on one line, from Office's markup or from a web page's MathML."""

import lxml.etree
import regex

from guided_fairseq.text.typography import raised

_ONE_TERM = regex.compile(r"[\p{N}.,]+|\p{L}+\p{N}*|\([^()]*\)")
# What an Office equation shows as a sign, but stores as a property.
_SIGNS = {"begChr": "(", "endChr": ")", "sepChr": "|", "chr": "∫"}


def formula_text(element: lxml.etree._Element) -> str:
    name = _name(element)
    if name == "t" or not len(element):
        return (element.text or "").strip(" \n" * (name != "t"))
    parts = [part for part in element if _is_shown(part)]
    said = list(map(formula_text, parts))
    match name, said:
        case "f" | "mfrac", [above, below]:
            return f"{_term(above)}/{_term(below)}"
        case "sSup" | "msup", [base, power]:
            return base + _power(power)
        case "sSubSup" | "msubsup", [base, index, power]:
            return base + index + _power(power)
        case ("rad", [degree, base]) | ("mroot", [base, degree]):
            return f"{raised(degree)}√{_term(base)}"
        case "msqrt", _:
            return f"√{_term(''.join(said))}"
        case "d", _:
            between = _sign(element, "sepChr").join(said)
            return _sign(element, "begChr") + between + _sign(element, "endChr")
        case "nary", [start, end, body]:
            limits = f"({start} to {end})" if start and end else start
            return f"{_sign(element, 'chr')}{limits} {body}"
        case "func" | "eqArr" | "m" | "mr" | "mtable" | "mtr", _:
            return " ".join(said)
    whole = ""
    for part, own in zip(parts, said, strict=True):
        whole += after_a_number(whole, own) if _name(part) in ("f", "mfrac") else own
    return whole


def after_a_number(before: str, fraction: str) -> str:
    """One and a half is "1 1/2", and not "11/2"."""
    return " " * (before[-1:].isdigit() and fraction[:1].isdigit()) + fraction


def _name(element: lxml.etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _is_shown(element: lxml.etree._Element) -> bool:
    return not (_name(element).endswith("Pr") or _name(element).startswith(("annotation", "del")))


def _term(said: str) -> str:
    return said if _ONE_TERM.fullmatch(said := said.strip()) else f"({said})"


def _power(said: str) -> str:
    return raised(said) if said.isdecimal() else f"^{_term(said)}"


def _sign(element: lxml.etree._Element, name: str) -> str:
    given = element.find(f"{{*}}{_name(element)}Pr/{{*}}{name}")
    return _SIGNS[name] if given is None else "".join(given.attrib.values())
