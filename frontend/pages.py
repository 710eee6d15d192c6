"""What page views share: access checks, a project's tabs, and paging."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from crowd.accounts.models import User
from crowd.core.errors import Refused
from crowd.core.models import Project
from crowd.core.people.permissions import managed_project
from crowd.core.task_types import task_type

View = Callable[..., HttpResponseBase]

PAGE_ROWS = 50


class Tab(NamedTuple):
    route: str
    label: str
    kind: str = ""
    """The task type that has this tab, or "" for all."""
    under: str = ""
    """For a sub-tab, the route of its parent tab. Sub-tabs keep the main tabs within two rows on a phone."""


TABS = [
    Tab("project", "Overview"),
    Tab("data", "Data"),
    Tab("items", "Pairs", "pairs"),
    Tab("clusters", "Clusters", "pairs"),
    Tab("texts", "Texts", "game"),
    Tab("items", "Passages", "game", under="texts"),
    Tab("game", "Scores", "game", under="texts"),
    Tab("links", "Links", "game"),
    Tab("dictionary", "Dictionary", "game", under="links"),
    Tab("knowledge", "Knowledge base", "game", under="links"),
    Tab("review", "Review"),
    Tab("gold", "Gold"),
    Tab("workers", "Workers"),
    Tab("study", "Prolific"),
    Tab("exports", "Export"),
    Tab("settings", "Settings"),
    Tab("webhooks", "Webhooks", under="settings"),
]


def visitor(request: HttpRequest) -> User:
    return cast(User, request.user)


def project_page(view: View) -> View:
    """For the project's owner and admins. The view gets the project in place of its id."""

    @login_required
    @wraps(view)
    def checked(request: HttpRequest, project_id: int, **kwargs: Any) -> HttpResponseBase:
        project = managed_project(visitor(request), project_id)
        try:
            return view(request, project, **kwargs)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect("project", project.pk)

    return checked


def by_kind(usual: View, **special: View) -> View:
    """A view that dispatches on the project's task type, as in `by_kind(data, pairs=pairs_data)`."""
    return project_page(lambda request, project: special.get(project.kind, usual)(request, project))


def render_tab(
    request: HttpRequest, project: Project, tab: str, template: str, **context: Any
) -> HttpResponse:
    own = [entry for entry in TABS if entry.kind in ("", project.kind)]
    section = next((entry.under for entry in own if entry.route == tab and entry.under), tab)
    shared = {
        "project": project,
        "task": task_type(project),
        "tab": tab,
        "section": section,
        "tabs": [entry for entry in own if not entry.under],
        "subtabs": [entry for entry in own if section in (entry.route, entry.under)],
    }
    return render(request, template, shared | context)


class Page(NamedTuple):
    rows: list[Any]
    after: int | None
    """Pass it as `?after=` for the next page."""


def page_of(request: HttpRequest, rows: QuerySet[Any], newest_first: bool = False) -> Page:
    """Pages go by id, not by offset, so the last costs the same as the first."""
    after = request.GET.get("after", "")
    if after.isdecimal() and len(after) < 19:
        rows = rows.filter(**{"pk__lt" if newest_first else "pk__gt": int(after)})
    found = list(rows.order_by("-pk" if newest_first else "pk")[: PAGE_ROWS + 1])
    return Page(found[:PAGE_ROWS], found[PAGE_ROWS - 1].pk if len(found) > PAGE_ROWS else None)
