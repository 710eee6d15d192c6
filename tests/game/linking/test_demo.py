"""The sample game shows what linking is for."""

from crowd.site.demo import game
from game.linking.tasks import link_changed_projects
from tests.users import run_jobs


def test_the_demo_learns_an_alias_and_an_emerging_entity(admin, monkeypatch):
    monkeypatch.setattr("crowd.core.tasks.COOLDOWN_FACTOR", 0)
    game.create(admin.user)
    run_jobs()
    link_changed_projects()
    run_jobs()
    project = admin.user.projects.get()
    assert project.aliases.filter(key="big apple", label__startswith="New York", new=True).exists()
    assert project.emerging.filter(texts__gt=1).exists()
