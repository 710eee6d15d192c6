"""Write a release's small backup, which later releases must restore.

python -m tests.operations.make_fixture tests/operations/fixtures/backup-VERSION.gz
"""

import os
import sys
from pathlib import Path

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"


def main(path):
    from crowd.site.startup import open_database

    open_database()
    from django.conf import settings

    from crowd.accounts.models import Token
    from crowd.accounts.tokens import digest
    from crowd.site.backups.dump import backup_chunks
    from tests.crowd.core.task_types import KINDS
    from tests.operations.test_backups import FIXTURE_ANSWERS, FIXTURE_TOKEN
    from tests.users import Person

    settings.ALLOWED_HOSTS.append("testserver")
    owner, worker = Person("owner", "admin"), Person("worker")
    Token.objects.create(user=owner.user, name="fixture", digest=digest(FIXTURE_TOKEN))
    for kind in KINDS:
        project = owner.create(kind=kind.name, name=f"Zoë’s {kind.name}", min_answers=2)
        owner.upload(project, **kind.files(6, 2))
        worker.work(project, kind.yes, limit=FIXTURE_ANSWERS)
        owner.infer(project)
    Path(path).write_bytes(b"".join(backup_chunks()))


if __name__ == "__main__":
    main(sys.argv[1])
