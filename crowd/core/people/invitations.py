"""Links that admit workers to a project."""

from django.shortcuts import get_object_or_404

from crowd.core.models import Invitation, Project
from crowd.db.transactions import writing


def invite(project: Project) -> Invitation:
    with writing():
        return project.invitations.create()


def revoke(project: Project, invitation_id: int) -> None:
    """Nobody new can use the link. Those who have joined stay."""
    invitation = get_object_or_404(project.invitations, pk=invitation_id)
    invitation.revoked = True
    with writing():
        invitation.save(update_fields=["revoked"])


def valid_invitation(code: str) -> Invitation:
    return get_object_or_404(Invitation.objects.select_related("project"), code=code, revoked=False)
