"""The routes of a project's imports: uploading, listing and undoing."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from crowd.core import projects
from crowd.core.api.projects import JobSerializer, Started, Uploads, started
from crowd.core.api.protocol import caller, parsed_settings
from crowd.core.imports import history
from crowd.core.people.permissions import managed_project
from crowd.core.task_types import task_type
from crowd.jobs.models import Job


def recorded(name: str, about: str) -> serializers.JSONField:
    return serializers.JSONField(
        source=f"change.{name}", allow_null=True, help_text=f"{about} Null if nothing was recorded."
    )


class ImportSerializer(JobSerializer):
    by = serializers.CharField(source="owner.username", allow_null=True)
    files = recorded("files", "The name of the file in each role.")
    added = recorded("added", "How many records, pairs, texts and so on it added.")
    removed = recorded("removed", "How many it set aside.")
    undone = serializers.DateTimeField(source="change.undone_by.finished", allow_null=True)

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "by", "files", "added", "removed", "undone"]


class ImportDetailSerializer(ImportSerializer):
    dependants = serializers.SerializerMethodField(help_text="What an undo would set aside.")
    obstacle = serializers.SerializerMethodField(help_text="Why it cannot be undone now, or null.")

    class Meta(JobSerializer.Meta):
        fields = [*ImportSerializer.Meta.fields, "dependants", "obstacle"]

    def get_dependants(self, job: Job) -> dict[str, int]:
        return asdict(history.dependants_of(job))

    def get_obstacle(self, job: Job) -> dict[str, str] | None:
        refusal = history.obstacle(job)
        return {"code": refusal.code, "detail": str(refusal)} if refusal else None


@extend_schema_view(get=extend_schema(operation_id="projects_imports_list"))
class ImportList(generics.ListAPIView):
    """The project's imports, the oldest first."""

    serializer_class = ImportSerializer
    parser_classes = [MultiPartParser]

    def get_queryset(self) -> QuerySet[Job]:
        return history.imports_of(managed_project(caller(self.request), self.kwargs["project_id"]))

    @extend_schema(request=Uploads, responses={202: Started})
    def post(self, request: Request, project_id: int) -> Response:
        """Upload files. A job checks them all, and stores all of them or none."""
        project = managed_project(caller(request), project_id)
        options = parsed_settings(task_type(project).import_options, request, type(Uploads))
        files = projects.store_uploads(project, request.FILES)
        return started(projects.start_import(project, caller(request), files, options))


class ImportDetail(APIView):
    def job(self, project_id: int, job_id: int) -> Job:
        return get_object_or_404(
            history.imports_of(managed_project(caller(self.request), project_id)), pk=job_id
        )

    @extend_schema(responses=ImportDetailSerializer)
    def get(self, request: Request, **ids: Any) -> Response:
        """An import, and what depends on it."""
        return Response(ImportDetailSerializer(self.job(**ids)).data)

    @extend_schema(responses={202: Started})
    def delete(self, request: Request, **ids: Any) -> Response:
        """Undo an import. No answer is deleted: it is set aside with its item."""
        return started(history.start_undoing(self.job(**ids), caller(request)))
