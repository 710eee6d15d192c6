"""The sample projects of `crowdlink demo`. Data that they do not generate is in ../samples."""

from crowd.accounts.models import User
from crowd.site.demo import contacts, game, pairs

SAMPLES = [contacts, pairs, game]


def add_samples(admin: User) -> None:
    """Queue the import of each sample that the site does not have yet."""
    for sample in reversed(SAMPLES):
        if not admin.projects.filter(name=sample.NAME).exists():
            sample.create(admin)
