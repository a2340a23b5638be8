"""Where a row's notes go. Many tables have a column of that name already."""

from dataclasses import replace

from guided_fairseq.text.rows import Row

_USUAL, _OTHER = "notes", "prediction_notes"


def place_for_notes(row: Row) -> tuple[Row, str]:
    """The row without an earlier run's notes, and a name that loses nothing of the user's."""
    fields = dict(row.fields)
    earlier = _OTHER if _OTHER in fields else _USUAL
    if "prediction" in fields and isinstance(fields.get(earlier), list):
        del fields[earlier]
    return replace(row, fields=fields), _OTHER if _USUAL in map(str.casefold, fields) else _USUAL
