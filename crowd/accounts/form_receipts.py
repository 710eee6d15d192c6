"""Stored replies to form posts, so that a repeated post gets the same reply (see site/repeated_posts.py).

A reply can hold a session cookie or a new API token, so it is encrypted with a key derived from the form.
"""

import base64
from datetime import timedelta
from typing import Any

import orjson
from cryptography.fernet import Fernet, InvalidToken
from django.utils import timezone

from crowd.accounts.models import Receipt
from crowd.db.transactions import writing

LIFETIME = timedelta(hours=1)
"""Long enough for a reload after a large upload timed out, or for Back after reading the next page."""


class Receipts:
    """Stores and finds the reply to one form post, whose 32-byte `fingerprint` is the encryption key."""

    def __init__(self, fingerprint: bytes) -> None:
        self.cipher = Fernet(base64.urlsafe_b64encode(fingerprint))

    def find(self, slot: str) -> dict[str, Any] | None:
        receipt = Receipt.objects.filter(slot=slot, until__gt=timezone.now()).first()
        try:
            return orjson.loads(self.cipher.decrypt(receipt.reply)) if receipt else None
        except InvalidToken:  # The stored reply is to a different form, so this post is no repeat.
            return None

    def keep(self, slots: set[str], reply: dict[str, Any]) -> None:
        sealed, until = self.cipher.encrypt(orjson.dumps(reply)).decode(), timezone.now() + LIFETIME
        with writing():
            Receipt.objects.bulk_create(
                [Receipt(slot=slot, reply=sealed, until=until) for slot in sorted(slots)],
                update_conflicts=True,
                unique_fields=["slot"],
                update_fields=["reply", "until"],
            )
