"""The two kinds of fault that are not ours: the caller's and a peer's."""


class InputError(ValueError):
    """A file, option or setting is wrong. The message is one line that names the cause."""


class BadPacket(Exception):
    """A peer sent something unusable. It is counted and dropped, never fatal."""

    def __init__(self, cause: str, sender: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.sender = sender


def printable(text: str) -> str:
    """Text from the network must not be able to drive the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
