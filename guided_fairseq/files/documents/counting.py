"""Writes the number of a list's item in digits, letters or Roman numerals."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LARGEST_SPELT = 3999


def counted(number: int, style: str) -> str:
    """`style` is how one is written: "a", "A", "i" or "I". Any other gives digits."""
    if style not in ("a", "A", "i", "I") or not 0 < number <= _LARGEST_SPELT:
        return str(number)
    said = _roman(number) if style in "iI" else _lettered(number)
    return said.upper() if style.isupper() else said


def _roman(number: int) -> str:
    said = ""
    for letters, value in _ROMAN.items():
        times, number = divmod(number, value)
        said += letters * times
    return said


def _lettered(number: int) -> str:
    """After "z" come "aa" and "bb", as in Word and PowerPoint."""
    rounds, letter = divmod(number - 1, 26)
    return chr(ord("a") + letter) * (rounds + 1)
