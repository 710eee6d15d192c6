from django.apps import AppConfig


class GameConfig(AppConfig):
    name = "game"

    def ready(self) -> None:
        from crowd.core.task_types import TASK_TYPES
        from crowd.jobs.queue import KINDS, Kind
        from game.task_type import GameTask
        from game.texts import shelving

        TASK_TYPES[GameTask.kind] = GameTask()
        KINDS["remove"] = Kind("Removing a text", "imports", shelving.remove, lasting=True)
