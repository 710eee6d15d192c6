"""What `crowdlink restore` says about the webhooks in a backup."""

from argparse import Namespace

import pytest

from crowd.site import startup
from crowd.site.backups import restore as backups
from crowd.site.commands import restore
from tests.crowd.integrations.test_webhooks import URL


@pytest.mark.parametrize("has_another_key", [False, True])
def test_it_says_when_their_secrets_are_lost(
    requester, receiver, settings, monkeypatch, capsys, has_another_key
):
    path = f"projects/{requester.create().pk}/webhooks/"
    assert requester.post(path, {"url": URL}).status_code == 201
    monkeypatch.setattr(startup, "load_django", lambda: None)
    monkeypatch.setattr(backups, "restore", lambda file, progress: 0)  # The webhook is there already.
    if has_another_key:
        settings.SECRET_KEY = "another"
    restore.run(Namespace(file=__file__))
    assert ("another secret key: 1." in capsys.readouterr().err) == has_another_key
