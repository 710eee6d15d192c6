"""A project's overview, settings, data and exports."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.core import projects
from crowd.core.exports import exports_of, workbook_names
from crowd.core.jobs import is_half_imported
from crowd.core.models import Member, Project
from crowd.core.people import invitations, permissions
from crowd.core.quality import gold, review
from crowd.core.task_types import task_type
from crowd.core.work import budget, team
from crowd.core.work.tally import totals
from crowd.jobs.models import Job
from frontend.charts import progress_chart
from frontend.forms import NewProjectForm, SettingsForm
from frontend.pages import project_page, render_tab, visitor

MAIN_EXPORTS = (
    *("merged.csv", "links.csv", "left.csv", "right.csv", "verdicts.csv"),
    *("documents.jsonl", "classes.csv", "dictionary.tsv"),
)
"""The exports that most requesters want, which the page lists above the twenty or so others."""


@login_required
def new(request: HttpRequest) -> HttpResponse:
    user = visitor(request)
    permissions.require_requester(user)
    form = NewProjectForm(request.POST or None)
    if form.is_valid():
        # After Back, a browser may refill a fresh form, so reuse an identical project that is still empty.
        twin = permissions.managed_projects(user).filter(owner=user, items=None, **form.cleaned_data).first()
        project = twin or projects.create_project(user, form.cleaned_data["kind"], form.cleaned_data)
        return redirect("data", project.pk)
    return render(request, "project/new.html", {"form": form})


@project_page
def overview(request: HttpRequest, project: Project) -> HttpResponse:
    counts = totals(project)
    return render_tab(
        request,
        project,
        "project",
        "project/overview.html",
        counts=counts,
        cost=budget.cost(project, counts),
        to_review=counts.review + review.open_conflicts(project),
        stalled=team.is_stalled(project),
        half_imported=is_half_imported(project),
        flagged=gold.flagged(project).count(),
        workers=project.members.filter(answers__gt=0).count(),
        paused_workers=project.members.filter(status=Member.Status.PAUSED).exclude(quota=0).count(),
        importing=not counts.items and any(job.pending for job in last_imports(project)),
        invitations=project.invitations.filter(revoked=False),
        job=Job.objects.filter(project_id=project.pk, kind="infer").order_by("-pk").first(),
    )


@project_page
def chart(request: HttpRequest, project: Project) -> HttpResponse:
    return progress_chart(project, task_type(project).noun)


@require_POST
@project_page
def pause(request: HttpRequest, project: Project) -> HttpResponse:
    projects.update_project(project, {"paused": request.POST.get("paused") == "1"})
    return redirect("project", project.pk)


@require_POST
@project_page
def infer(request: HttpRequest, project: Project) -> HttpResponse:
    projects.start_inference(project, visitor(request))
    return redirect("project", project.pk)


@require_POST
@project_page
def invite(request: HttpRequest, project: Project) -> HttpResponse:
    invitations.invite(project)
    return redirect("project", project.pk)


@require_POST
@project_page
def revoke(request: HttpRequest, project: Project, invitation_id: int) -> HttpResponse:
    invitations.revoke(project, invitation_id)
    messages.success(request, "The link no longer works. Workers who have joined stay.")
    return redirect("project", project.pk)


@project_page
def settings(request: HttpRequest, project: Project) -> HttpResponse:
    form = SettingsForm(request.POST or None, project)
    if form.is_valid():
        projects.update_project(project, form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("settings", project.pk)
    return render_tab(request, project, "settings", "project/settings.html", form=form)


def data(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        try:
            projects.start_import(project, visitor(request), projects.store_uploads(project, request.FILES))
        except ValidationError as error:
            messages.error(request, error.messages[0])
        return redirect("data", project.pk)
    return data_page(request, project)


def last_imports(project: Project) -> list[Job]:
    imports = Job.objects.filter(project_id=project.pk, queue="imports").exclude(kind="preview")
    return list(imports.order_by("-pk")[:5])


def data_page(request: HttpRequest, project: Project, **context: Any) -> HttpResponse:
    jobs = last_imports(project)
    context |= {"jobs": jobs, "pending": any(job.pending for job in jobs), "counts": totals(project)}
    return render_tab(request, project, "data", f"{project.kind}/data.html", **context)


@project_page
def exports(request: HttpRequest, project: Project) -> HttpResponse:
    offered = exports_of(project)
    workbooks = workbook_names(offered)
    others = {name: (export.description, workbooks.get(name)) for name, export in offered.items()}
    results = {name: others.pop(name) for name in MAIN_EXPORTS if name in others}
    groups = {"Results": results, "Other formats, and the work behind them": others}
    bases = task_type(project).basis_counts(project)
    return render_tab(request, project, "exports", "project/exports.html", groups=groups, bases=bases)
