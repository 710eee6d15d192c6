"""Fetching objects on a user's behalf. An object that they may not see gives 404, as if it did not exist."""

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from crowd.accounts.models import User
from crowd.core.members import join
from crowd.core.models import Member, Project
from crowd.core.project_deletion import being_deleted
from crowd.db import sql
from crowd.jobs.models import Job


def require_requester(user: User) -> None:
    if not user.is_requester:
        raise PermissionDenied("Only requesters can do this.")


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise PermissionDenied("Only admins can do this.")


def managed_projects(user: User) -> QuerySet[Project]:
    require_requester(user)
    projects = Project.objects.exclude(pk__in=being_deleted())
    return projects if user.is_admin else projects.filter(owner=user)


def managed_project(user: User, project_id: int) -> Project:
    return get_object_or_404(managed_projects(user), pk=project_id)


def visible_jobs(user: User) -> QuerySet[Job]:
    projects = managed_projects(user).values("pk")
    return (
        Job.objects.all() if user.is_admin else Job.objects.filter(Q(project_id__in=projects) | Q(owner=user))
    )


def workable_projects(user: User) -> QuerySet[Project]:
    return Project.objects.filter(Q(open=True) | Q(pk__in=user.memberships.values("project")))


def membership(user: User, project_id: int) -> tuple[Project, Member]:
    """A project and the user's membership of it, which is created if the project is open or theirs."""
    # Part of the answer cycle: these two reads take 0.14 ms, and 1.1 ms through the ORM.
    for project in sql.fetch(Project, "id = %s", project_id):
        for member in sql.fetch(Member, "project_id = %s AND user_id = %s", project_id, user.pk):
            return project, member
        if not user.guest and (project.open or user.is_admin or project.owner_id == user.pk):
            return project, join(project, user)
    raise Http404("There is no such project.")
