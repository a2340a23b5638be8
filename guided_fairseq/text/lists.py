"""Splits a list that a person typed, such as keywords."""

import regex

# Quoted runs are bounded, so that many quotation marks that never close take linear time.
_ITEM = regex.compile(
    r"""
    [^\S\n]*+
    (?: " (?P<quoted>[^"]{0,200}+) " | [“„] (?P<quoted>[^“”]{0,200}+) [”“]
      | « (?P<quoted>[^«»]{0,200}+) »
      | ['‘] (?!\d\ds) (?P<quoted>(?: [^'‘’] | \b['’]\b ){0,200}+) ['’] )  # O'Neil, but not '90s
    [^\S\n]*+ (?: [,，、،\n] | \Z )
    | (?P<plain> (?: (?<!\d) \d{1,3} (?:,\d{2,3}){0,5} ,\d{3} (?!\d)  # 26,000 and 1,00,000
                   | (?<![^\s,]) (?: "\w [^"\n]{0,200}+ " | “ [^“”\n]{0,200}+ ” )
                   | [^,，、،\n] )++ )
    """,
    regex.VERBOSE,
)


def split_list(text: str) -> list[str]:
    """The items between commas. A comma within a number, or within quotes, is part of its item."""
    items = (match["quoted"] or match["plain"] or "" for match in _ITEM.finditer(text))
    return list(filter(None, map(str.strip, items)))
