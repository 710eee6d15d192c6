"""Checking the `prolific_token` that Prolific adds to a study's URL when secure external URLs are on.

The checks are those of https://docs.prolific.com/api-reference/well-known-endpoints/get-study-jwks
"""

import logging
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import jwt

from crowd.core.errors import Barred, Refused

log = logging.getLogger(__name__)

KEYS_URL = "https://api.prolific.com/.well-known/study/jwks.json"
KEPT_SECONDS = 24 * 3600
"""Prolific asks for its keys to be read again at least daily."""
TIMEOUT_SECONDS, RETRY_SECONDS = 3, 15
"""Fetching the keys blocks a web thread. If Prolific's server hangs, that is 3 seconds in every 18."""
CLOCK_SKEW_SECONDS = 30


class KeysOutOfReach(Refused):
    status = 503

    def __init__(self) -> None:
        super().__init__("Prolific's keys are out of reach.", "no_keys")


class Keys(jwt.PyJWKClient):
    """Prolific's signing keys. After a failed fetch it waits before trying again; cached keys still work."""

    def __init__(self, url: str) -> None:
        super().__init__(url, lifespan=KEPT_SECONDS, timeout=TIMEOUT_SECONDS)
        self.retry_at = 0.0

    def fetch_data(self) -> Any:
        if time.monotonic() < self.retry_at:
            raise KeysOutOfReach
        try:
            return super().fetch_data()
        except (jwt.PyJWTError, OSError, ValueError) as error:
            log.warning("Prolific's keys could not be read from %s: %r", self.uri, error)
            self.retry_at = time.monotonic() + RETRY_SECONDS
            raise KeysOutOfReach from error


KEYS = Keys(KEYS_URL)


def is_audience(audience: object, address: str) -> bool:
    """Prolific documents `aud` as the tool's domain. If it has a path as well, that must be the study's."""
    ours, named = urlsplit(address), str(audience)
    theirs = urlsplit(named if "://" in named else f"//{named}")
    return theirs.hostname == ours.hostname and theirs.path in ("", "/", ours.path)


def verify(token: str, address: str, expected: Mapping[str, str]) -> None:
    """Refuse a token unless Prolific signed it for this address, with `expected` in its `prolific` claim."""
    try:
        claims = jwt.decode(
            token,
            KEYS.get_signing_key_from_jwt(token),
            algorithms=["RS256"],
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "aud", "prolific"], "verify_aud": False},
        )
        audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
        if not any(is_audience(audience, address) for audience in audiences):
            raise jwt.InvalidAudienceError("It is for another address")
        signed = claims["prolific"] if isinstance(claims["prolific"], dict) else {}
        if wrong := [name for name, value in expected.items() if str(signed.get(name, "")).lower() != value]:
            raise jwt.InvalidTokenError(f"It has another {' and '.join(wrong)}")
    except jwt.PyJWKClientConnectionError as error:  # Another request's fetch failed while this one waited.
        raise KeysOutOfReach from error
    except (jwt.PyJWTError, ValueError) as error:
        log.info("A prolific_token was refused: %.200r", error)
        raise Barred("This link is not signed by Prolific, or is too old.", "unsigned") from error
