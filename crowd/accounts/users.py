"""Creating users, and changing what they may do."""

import logging

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import F

from crowd.accounts.models import User
from crowd.db.transactions import exclusively, writing

log = logging.getLogger(__name__)


def create_user(name: str, role: str, password: str = "", display_name: str = "") -> User:
    """Raises ValidationError. Without a password, the user can only use tokens and sign-in links."""
    user = User(username=name, role=role, display_name=display_name)
    if password:
        validate_password(password, user)
    user.set_password(password or None)
    with writing():
        user.full_clean()
        user.save()
    return user


def keep_an_admin(leaving: User) -> None:
    """Refuse to remove the last admin. The caller holds `exclusively("admins")`."""
    admins = User.objects.filter(role=User.Role.ADMIN, is_active=True).values_list("pk", flat=True)
    if list(admins[:2]) == [leaving.pk]:
        raise ValidationError("This is the only admin. Make another admin first.")


def revoke_access(user: User) -> None:
    """End all the user's sessions, tokens and links for good."""
    with writing():
        User.objects.filter(pk=user.pk).update(generation=F("generation") + 1)
        user.tokens.all().delete()
        user.refresh_from_db(fields=["generation"])


def change_user(user: User, role: str | None = None, is_active: bool | None = None) -> User:
    """A user who is not active cannot sign in. Once they are active again, only their password works."""
    user.role = role or user.role
    user.is_active = user.is_active if is_active is None else is_active
    with exclusively("admins"), writing():
        if not (user.is_admin and user.is_active):
            keep_an_admin(user)
        # Revoke on reactivation too, in case a sign-in link was made while the user was deactivated.
        if User.objects.filter(pk=user.pk).exclude(is_active=user.is_active).exists():
            revoke_access(user)
        user.save(update_fields=["role", "is_active"])
    log.info("user=%s now has role=%s active=%s", user.pk, user.role, user.is_active)
    return user
