from importlib import import_module

from django.apps import AppConfig
from django.urls import register_converter
from django.urls.converters import IntConverter


class IdConverter(IntConverter):
    """A number that fits the database's integers. A longer one is no route."""

    regex = "[0-9]{1,18}"


class CoreConfig(AppConfig):
    name = "crowd.core"

    def ready(self) -> None:
        register_converter(IdConverter, "id")
        for module in ("quality.models", "prolific.models", "jobs"):
            import_module(f"crowd.core.{module}")
        import_module("crowd.core.project_deletion")
