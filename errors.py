"""The error that users can act on."""

from .messages import Text


class UserError(Exception):
    """Names a cause and the next step. It is shown as it is; any other exception is only logged."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.text = Text(key, **values)
        super().__init__(key)

    def __str__(self) -> str:
        return self.text.render("en")


class LastingRefusal(UserError):
    """A refusal that each further message would earn as well, and that is said only once."""
