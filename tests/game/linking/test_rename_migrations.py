"""The migrations that give the game's tables and columns plainer names keep every row."""

from django.core.management import call_command
from django.db import connection

from game.linking.models import Base, LinkedText, LoadedAlias, LoadedEntity, LoadedNode, Version
from game.models import Passage, Player
from tests.game.linking.sample_projects import Game
from tests.game.sample_texts import story


def test_rows_under_the_released_names_survive_the_renaming(requester, transactional_db):
    Game(requester, story(0))
    Passage.objects.update(change_count=3, merged_fingerprint=4, earlier_spans=[[1.5, []]])
    LinkedText.objects.update(observations=[[[0, 1], None, []]])
    models = Base, Version, LoadedEntity, LoadedAlias, LoadedNode, LinkedText, Passage, Player
    before = [list(model.objects.order_by("pk").values()) for model in models]
    try:
        call_command("migrate", "linking", "0002", verbosity=0)
        call_command("migrate", "game", "0004", verbosity=0)
        with connection.cursor() as cursor:
            cursor.execute("SELECT stamp, weighed FROM game_passage, linking_edition")
            assert cursor.fetchall() == [(3, 4)]
    finally:
        call_command("migrate", verbosity=0)
    assert [list(model.objects.order_by("pk").values()) for model in models] == before
