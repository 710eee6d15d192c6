"""A Prolific participant's pages: consent, completion code and sign-out. Each post is safe to repeat."""

from datetime import timedelta

from django.contrib import auth
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from crowd.accounts.rate_limits import count_try, limited
from crowd.accounts.sessions import sign_in
from crowd.core.errors import Refused
from crowd.core.project_deletion import being_deleted
from crowd.core.prolific import participation
from crowd.core.prolific.models import Participant, Study, Work
from crowd.core.prolific.participation import Arrival
from frontend import study_cookies
from frontend.pages import visitor

ENROLMENTS = 60
"""The most enrolments from one IP address in ten minutes. A campus or mobile network shares one address."""
CODE_SHOWN = timedelta(minutes=10)
"""How long the session lasts once the completion code is shown, in case the computer is a shared one."""


def start(request: HttpRequest, participant: Participant) -> HttpResponse:
    user, study = participant.member.user, participant.study
    if user and user != request.user:
        secret = request.META.get("CSRF_COOKIE")
        sign_in(request, user)
        if secret:  # Keep the CSRF secret, or a double click or second tab would fail the CSRF check.
            request.META["CSRF_COOKIE"] = secret
    if participant.outcome:
        return (
            exit_page(request, participant) if request.method == "GET" else redirect(request.get_full_path())
        )
    request.session.set_expiry(None)
    return study_cookies.remember(redirect("work", study.project_id), participant)


def turned_away(request: HttpRequest, reason: str, status: int) -> HttpResponse:
    return render(request, "prolific/turned_away.html", {"reason": reason}, status=status)


def study_at(request: HttpRequest, code: str) -> Study | None:
    try:
        with limited(request, "study"):
            return get_object_or_404(Study.objects.exclude(project__in=being_deleted()), code=code)
    except Http404:
        return None


@never_cache
def arrive(request: HttpRequest, code: str) -> HttpResponse:
    """Nothing is stored before consent, and nothing at all about somebody who withholds it."""
    if not (study := study_at(request, code)):
        return turned_away(request, "unknown", 404)
    arrival, known = participation.arrival_in(request.GET), study_cookies.returning(request, study)
    if arrival is None:
        # Without an id it may be the next person at this browser, who must not get the last one's code.
        return resume(request, known) if known and not known.outcome else turned_away(request, "no_id", 400)
    if known and arrival.continues(known):
        return resume(request, known)
    present = request.user.is_authenticated and participation.participant_of(request.user)
    if present and present.prolific_pid != arrival.pid:
        auth.logout(request)
    try:
        return admit(request, study, arrival, known)
    except Refused as refusal:
        return turned_away(request, refusal.code, refusal.status)


def resume(request: HttpRequest, participant: Participant) -> HttpResponse:
    if request.method == "POST" or participant.member.user == request.user:
        return start(request, participant)
    study = participant.study
    return render(request, "prolific/back.html", {"study": study, "project": study.project})


def admit(request: HttpRequest, study: Study, arrival: Arrival, known: Participant | None) -> HttpResponse:
    member = known.member if known and known.prolific_pid == arrival.pid else None
    held = study_cookies.read_pass(request, study, arrival)
    consent = held or participation.new_consent_pass(
        study, arrival, request.build_absolute_uri(request.path), request.GET.get("prolific_token", "")
    )
    if same := participation.submission_for(study, arrival, consent, member):
        reply = resume(request, same)
    elif request.POST.get("consent") == "yes":
        count_try(request, "enrolment", ENROLMENTS)
        reply = start(request, participation.enrol(study, arrival, consent, member))
    elif request.POST.get("consent") == "no":
        reply = render_exit(request, study, "no_consent", study.no_consent_code)
    else:
        context = {"study": study, "project": study.project, "again": member is not None}
        reply = render(request, "prolific/consent.html", context)
    return reply if held else study_cookies.store_pass(reply, study, arrival, consent)


def render_exit(
    request: HttpRequest, study: Study, outcome: str, code: str, work: Work | None = None
) -> HttpResponse:
    context = {"outcome": outcome, "code": code, "url": participation.completion_url(code), "work": work}
    return render(request, "prolific/exit.html", {"study": study, "project": study.project, **context})


def exit_page(request: HttpRequest, participant: Participant) -> HttpResponse:
    if participant.closing is None:
        request.session.set_expiry(int(CODE_SHOWN.total_seconds()))
    reply = render_exit(
        request, participant.study, participant.outcome, participant.exit_code, participant.work
    )
    return study_cookies.remember(reply, participant)


@never_cache
def leave(request: HttpRequest) -> HttpResponse:
    """A participant's home page. It leads to their work until they finish, and then shows their code."""
    if not request.user.is_authenticated:
        return turned_away(request, "ended", 403)
    participant = participation.participant_of(visitor(request))
    if participant is None:
        if visitor(request).guest:
            auth.logout(request)
        return turned_away(request, "unknown", 404)
    if request.method == "POST":
        try:
            participation.leave(participant)
        except Refused:
            return redirect("work", participant.study.project_id)
        return redirect("leave")
    return start(request, participant)


@never_cache
def sign_out(request: HttpRequest, code: str) -> HttpResponse:
    """Make the browser forget a participant, in every study that they have been in."""
    if not (study := study_at(request, code)):
        return turned_away(request, "unknown", 404)
    known = study_cookies.returning(request, study)
    if known is None:
        return turned_away(request, "signed_out", 200)
    if request.method != "POST":
        return render(request, "prolific/sign_out.html", {"study": study, "project": study.project})
    if getattr(request.user, "guest", False):
        auth.logout(request)
    reply = redirect("participant-sign-out", code)
    for theirs in Study.objects.filter(participants__prolific_pid=known.prolific_pid).distinct():
        study_cookies.forget(reply, theirs)
    return reply
