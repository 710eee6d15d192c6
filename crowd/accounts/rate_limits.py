"""A limit on failed tries, and on new accounts, from one address.

Not django-ratelimit: it needs Redis or Memcached to count in, and a site may have only its database.
"""

import ipaddress
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db.models import F
from django.http import Http404, HttpRequest
from django.utils import timezone
from rest_framework.exceptions import Throttled

from crowd.accounts.models import Tries
from crowd.db.transactions import writing

log = logging.getLogger(__name__)

WINDOW = timedelta(minutes=10)
LIMIT = 20


class TooManyTries(Throttled):
    """The API and pages both turn it into a 429."""

    default_detail = "Too many tries from your address."


def client_address(request: HttpRequest) -> str:
    """The client's IP address. Only the X-Forwarded-For entries that our own proxies added can be trusted."""
    hops = [*request.META.get("HTTP_X_FORWARDED_FOR", "").split(","), request.META.get("REMOTE_ADDR", "")]
    for hop in hops[-1 - settings.TRUSTED_PROXIES :]:
        with suppress(ValueError):
            address = ipaddress.ip_address(hop.strip())
            if isinstance(address, ipaddress.IPv6Address):
                # An IPv6 customer has a whole /64 block, so count the block as one address.
                return str(address.ipv4_mapped or ipaddress.IPv6Address(int(address) >> 64 << 64))
            return str(address)
    return "0.0.0.0"


def check_limit(request: HttpRequest, what: str, limit: int = LIMIT) -> None:
    now = timezone.now()
    spent = Tries.objects.filter(key=f"{what} {client_address(request)}", until__gt=now, count__gte=limit)
    for tries in spent:
        raise TooManyTries((tries.until - now).total_seconds())


def count_try(request: HttpRequest, what: str, limit: int = LIMIT) -> None:
    """Count a try, or raise TooManyTries. Past the limit nothing is written, so a flood delays no answer."""
    check_limit(request, what, limit)
    key, now = f"{what} {client_address(request)}", timezone.now()
    with writing():
        Tries.objects.filter(key=key, until__lte=now).delete()
        Tries.objects.bulk_create([Tries(key=key, until=now + WINDOW)], ignore_conflicts=True)
        Tries.objects.filter(key=key).update(count=F("count") + 1)
    log.info("%s was tried from %s", what, client_address(request))


@contextmanager
def limited(request: HttpRequest, what: str) -> Iterator[None]:
    """Count an Http404 in the block as a failed try. Use it outside any transaction.

    This is for secrets too long to guess, such as invitation codes. The right one works even past the limit,
    so one bad client cannot lock out a classroom that shares its IP address.
    """
    try:
        yield
    except Http404:
        count_try(request, what)
        raise
