"""A client for a Crowdlink site: DataFrames or files in, DataFrames out."""

from crowdlink_client.client import Client
from crowdlink_client.errors import (
    ApiError,
    Conflict,
    CrowdlinkError,
    Forbidden,
    Invalid,
    JobFailed,
    NotAuthenticated,
    NotFound,
    OutcomeUnknown,
    Stalled,
    TimedOut,
    Unavailable,
)
from crowdlink_client.jobs import Job
from crowdlink_client.projects import Preview, Project

__all__ = [
    "ApiError",
    "Client",
    "Conflict",
    "CrowdlinkError",
    "Forbidden",
    "Invalid",
    "Job",
    "JobFailed",
    "NotAuthenticated",
    "NotFound",
    "OutcomeUnknown",
    "Preview",
    "Project",
    "Stalled",
    "TimedOut",
    "Unavailable",
]
