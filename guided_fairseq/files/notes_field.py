"""Where a row's notes go. Many tables have a column of that name already."""

from dataclasses import replace

from guided_fairseq.text.rows import Row

# Every note says this, which tells an earlier run's notes from the user's own.
SUBJECT = "this document"
NOTES, OTHER_NOTES = "notes", "prediction_notes"


def place_for_notes(row: Row) -> tuple[Row, str]:
    """The row without an earlier run's notes, and a name that loses nothing of the user's."""
    fields = dict(row.fields)
    for name in (NOTES, OTHER_NOTES) if "prediction" in fields else ():
        notes = fields.get(name)
        if notes and isinstance(notes, list) and all(SUBJECT in str(note) for note in notes):
            del fields[name]
    return replace(row, fields=fields), OTHER_NOTES if NOTES in map(str.casefold, fields) else NOTES
