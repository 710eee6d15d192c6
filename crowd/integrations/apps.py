from importlib import import_module

from django.apps import AppConfig


class IntegrationsConfig(AppConfig):
    name = "crowd.integrations"

    def ready(self) -> None:
        import_module("crowd.integrations.deliveries")
