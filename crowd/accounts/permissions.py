"""Who may call the API at all."""

from typing import Any

from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request

from crowd.accounts.sessions import DEACTIVATED, was_deactivated


class SignedIn(IsAuthenticated):
    """Also refuses a page that was opened by one user after another has signed in to the same browser."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if not super().has_permission(request, view):
            if was_deactivated(request):
                raise PermissionDenied(DEACTIVATED, "deactivated")
            return False
        if request.META.get("HTTP_X_CROWDLINK_USER", "") not in ("", str(request.user.pk)):
            raise PermissionDenied("Somebody else has signed in since this page was opened.", "other_user")
        return True
