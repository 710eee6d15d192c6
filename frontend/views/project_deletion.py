"""Deleting a project, from its settings page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from crowd.core.models import Project
from crowd.core.project_deletion import delete_project
from frontend.pages import project_page, visitor


@require_POST
@project_page
def delete(request: HttpRequest, project: Project) -> HttpResponse:
    if request.POST.get("name", "").split() != project.name.split():
        messages.error(request, "Nothing was deleted: that is not the project’s name.")
        return redirect("settings", project.pk)
    delete_project(project, visitor(request))
    messages.success(request, f"“{project.name}” is being deleted.")
    return redirect("home")
