"""Default classes for every API route. Importing a DRF view here would be a circular import."""

from typing import Any

from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request


class AlwaysJson(DefaultContentNegotiation):
    """A client that accepts only text/csv still gets its export, or a JSON error."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class ByIdPagination(CursorPagination):
    ordering = "pk"
    page_size = 200
