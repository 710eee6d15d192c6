"""The sample game's knowledge base. It lacks some nicknames and a few things that the texts speak of."""

from importlib.resources import files

from django.core.files.base import ContentFile

from crowd.core.models import Project
from game.linking.knowledge import bases

NAME = "Sample: places, people and planets"


def attach(project: Project) -> None:
    base = bases.usable_bases(project.owner).filter(owner=project.owner, name=NAME).first()
    if base is None:
        tables = (files("crowd.site") / "samples" / "game" / "kb").iterdir()
        base = bases.create_base(project.owner, NAME)
        bases.start_load(
            base, project.owner, [ContentFile(table.read_bytes(), table.name) for table in tables]
        )
    bases.use_base(project, base.pk)
