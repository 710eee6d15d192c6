"""A participant's signed cookies. Each study has its own, so joining a second study keeps the first's."""

import json
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from crowd.core.prolific.models import Participant, Study
from crowd.core.prolific.participation import Arrival, ConsentPass

AGES = {
    "study": timedelta(days=30),  # Who has consented in this browser.
    "consent": timedelta(hours=2),  # Who is reading the consent form.
}


def read(request: HttpRequest, study: Study, name: str) -> str | None:
    return request.get_signed_cookie(f"{name}-{study.pk}", None, salt=study.code, max_age=AGES[name])


def write(reply: HttpResponse, study: Study, name: str, value: str) -> None:
    reply.set_signed_cookie(
        f"{name}-{study.pk}",
        value,
        salt=study.code,
        max_age=AGES[name],
        path=reverse("arrive", args=[study.code]),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def forget(reply: HttpResponse, study: Study) -> None:
    for name in AGES:
        reply.delete_cookie(f"{name}-{study.pk}", path=reverse("arrive", args=[study.code]), samesite="Lax")


def remember(reply: HttpResponse, participant: Participant) -> HttpResponse:
    write(reply, participant.study, "study", str(participant.pk))
    return reply


def returning(request: HttpRequest, study: Study) -> Participant | None:
    """The latest submission of whoever is signed in, or else of whoever this browser remembers."""
    latest = study.participants.filter(
        closing__isnull=True, member__user__is_active=True, member__user__guest=True
    )
    if request.user.is_authenticated and (own := latest.filter(member__user=request.user).first()):
        return own
    pk = read(request, study, "study")
    return latest.filter(member__submissions=int(pk)).first() if pk else None


def store_pass(reply: HttpResponse, study: Study, arrival: Arrival, consent: ConsentPass) -> HttpResponse:
    write(reply, study, "consent", json.dumps([arrival, consent]))
    return reply


def read_pass(request: HttpRequest, study: Study, arrival: Arrival) -> ConsentPass | None:
    """The consent cookie, if it has these Prolific ids and any signature that the study requires."""
    ids, fields = json.loads(read(request, study, "consent") or "[null, null]")
    consent = ConsentPass(*fields) if ids == list(arrival) else None
    return consent if consent and (consent.signed or not study.secure_workspace) else None
