from importlib import import_module

from django.apps import AppConfig


class PairsConfig(AppConfig):
    name = "crowd.pairs"

    def ready(self) -> None:
        from crowd.core.task_types import TASK_TYPES
        from crowd.jobs.queue import KINDS, Kind
        from crowd.pairs.imports import candidates, previews
        from crowd.pairs.sources.redeclaring import redeclare
        from crowd.pairs.task_type import PairsTask

        import_module("crowd.pairs.clusters.models")
        TASK_TYPES[PairsTask.kind] = PairsTask()
        KINDS["preview"] = Kind("Preview", "imports", previews.examine)
        KINDS["propose"] = Kind("Search for candidates", "imports", candidates.propose_pairs)
        KINDS["redeclare"] = Kind("Change of sources", "imports", redeclare)
        KINDS["accept"] = Kind("Adding candidates", "imports", candidates.add_proposed)
