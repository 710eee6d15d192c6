"""Everything that the client raises for a site's refusal, a failed job or a wait that cannot end."""

from typing import Any

import httpx


class CrowdlinkError(Exception):
    pass


class ApiError(CrowdlinkError):
    """The site refused a request. `fields` has the complaints about each invalid field."""

    def __init__(
        self, detail: str, status: int = 0, code: str = "", fields: dict[str, Any] | None = None
    ) -> None:
        super().__init__(detail)
        self.status, self.code, self.fields = status, code, fields or {}


class Invalid(ApiError):
    """The input is wrong or too large. Nothing was stored."""


class NotAuthenticated(ApiError):
    """The token is not valid, or too many invalid ones have come from this address."""


class Forbidden(ApiError):
    pass


class NotFound(ApiError):
    """It does not exist, or is somebody else's."""


class Conflict(ApiError):
    """It cannot be done in the project's present state."""


class OutcomeUnknown(ApiError):
    """A change may or may not have been made. Look before you ask for it again."""


class Unavailable(ApiError):
    """The site stayed out of reach. Nothing was changed."""


class JobFailed(CrowdlinkError):
    """For a bad file, the message has its name, the line and the cause."""

    def __init__(self, error: str, job_id: int = 0) -> None:
        super().__init__(error)
        self.job_id = job_id


class Stalled(CrowdlinkError):
    """The project will not finish until its requester acts. `status` says why, such as `budget_spent`."""

    def __init__(self, status: str) -> None:
        super().__init__(status)
        self.status = status


class TimedOut(CrowdlinkError, TimeoutError):
    """The wait is over, but the work goes on."""


_BY_STATUS = {
    **dict.fromkeys((400, 413, 422), Invalid),
    **dict.fromkeys((401, 429), NotAuthenticated),
    403: Forbidden,
    404: NotFound,
    409: Conflict,
}


def error_of(reply: httpx.Response) -> ApiError:
    try:
        body = reply.json()
        detail, code = body["detail"], body["code"]
    except (ValueError, KeyError, TypeError):  # a proxy's page, or an address that is not Crowdlink's
        advice = f" Use the address {reply.headers['Location']}" if reply.has_redirect_location else ""
        body, detail, code = (
            {},
            f"{reply.url} answered {reply.status_code} {reply.reason_phrase}.{advice}",
            "",
        )
    unknown = code == "outcome_unknown" or (reply.is_server_error and reply.request.method != "GET")
    kind = OutcomeUnknown if unknown else _BY_STATUS.get(reply.status_code, ApiError)
    return kind(detail, reply.status_code, code, body.get("fields"))
