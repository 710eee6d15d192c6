"""The history of a project's imports, and undoing one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from crowd.core.errors import Refused
from crowd.core.imports import history
from crowd.core.models import Project
from frontend.pages import page_of, project_page, render_tab, visitor


@project_page
def imports(request: HttpRequest, project: Project) -> HttpResponse:
    page = page_of(request, history.imports_of(project), newest_first=True)
    return render_tab(request, project, "data", "project/imports.html", page=page)


@project_page
def undo(request: HttpRequest, project: Project, job_id: int) -> HttpResponse:
    job = get_object_or_404(history.imports_of(project), pk=job_id)
    if request.method == "POST":
        try:
            history.start_undoing(job, visitor(request))
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect("data", project.pk)
    context = {"job": job, "obstacle": history.obstacle(job), "depends": history.dependants_of(job)}
    return render_tab(request, project, "data", "project/undo.html", **context)
