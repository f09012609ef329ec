"""The one error that users are meant to see."""


class ZhuyiError(ValueError):
    """A mistake in what was given. The message names the cause and the cure."""


def require(holds: object, message: str) -> None:
    if not holds:
        raise ZhuyiError(message)
