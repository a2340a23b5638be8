"""The one exception that means a user's mistake rather than a bug."""

from guided_fairseq.messages import Message, Spelling


class InputError(ValueError):
    """Something the user can mend. The message names the file, the line and the remedy."""

    _message: Message | None = None

    @classmethod
    def naming(cls, template: str, *values: object) -> "InputError":
        """An error that names options. The arguments are those of a `Message`."""
        message = Message(template, *values)
        error = cls(str(message))
        error._message = message
        return error

    @property
    def message(self) -> Message:
        """For putting this error in another message."""
        return self._message or Message("{}", str(self))

    def spelled(self, spelling: Spelling) -> str:
        return self.message.spelled(spelling)
