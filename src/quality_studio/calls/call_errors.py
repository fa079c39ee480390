"""The ways in which a call fails for good. The run goes on after each of them."""


class CallFailed(Exception):
    """This call cannot succeed, and its units fail."""

    calls = 1  # how many have brought nothing, not counting retries after an error


class ServerFailed(CallFailed):
    """Every attempt ended in a server error or a broken connection."""


class Rejected(CallFailed):
    """It failed for a reason that lies in this request, so a request with less in it may succeed."""


class UnreadableAnswer(Rejected):
    """Nothing could be made of the answer. A model that refuses one of the units may say so in prose."""

    def __init__(self, *, was_repeated: bool) -> None:
        message = "the answer could not be read"
        if was_repeated:
            message += ", twice"
            self.calls = 2
        super().__init__(message)


class BadRequest(Rejected):
    """It got an error that is not recognised. Only other requests can show whether the settings are at fault."""


class TooLarge(Rejected):
    """The prompt or the answer did not fit."""

    def __init__(self, message: str, context_tokens: int | None = None) -> None:
        super().__init__(message)
        self.context_tokens = context_tokens  # the model's real context, if it is less than the job was planned for


class PlannedTooLarge(TooLarge):
    """It was not sent, since another call has shown that the model's context is too small for it."""
