"""Declaring sources free of duplicates, on the Data page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from crowd.core.models import Project
from crowd.core.projects import update_project
from frontend.views.pairs import pairs_page


@require_POST
@pairs_page
def declare(request: HttpRequest, project: Project) -> HttpResponse:
    """Only the boxes that were changed count, since another tab may have changed others."""
    was, now = (set(request.POST.getlist(name)) for name in ("was_duplicate_free", "duplicate_free"))
    added = (now - was).intersection(project.tables.values_list("name", flat=True))
    declared = set(project.options["duplicate_free"]) - (was - now) | added
    update_project(project, {"duplicate_free": sorted(declared)})
    messages.success(request, "Saved.")
    return redirect("data", project.pk)
