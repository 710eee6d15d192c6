"""Errors for a request that is valid but cannot be carried out. Pages and the API both show the message."""


class Refused(Exception):
    status = 409

    def __init__(self, message: str, code: str = "refused") -> None:
        super().__init__(message)
        self.code = code


class Barred(Refused):
    """The worker may not work now."""

    status = 403
