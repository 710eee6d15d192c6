from importlib import import_module

from django.apps import AppConfig


class LinkingConfig(AppConfig):
    name = "game.linking"

    def ready(self) -> None:
        # These register their kinds of job, and their exports.
        for name in ("knowledge.bases", "runs.linking_run", "exports"):
            import_module(f"game.linking.{name}")
