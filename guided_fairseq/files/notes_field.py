"""What a row's notes call its document."""

SUBJECT = "this document"
