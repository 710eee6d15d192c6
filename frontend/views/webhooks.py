"""A project's webhooks, and one webhook with its secret and its log."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from crowd.core.models import Project
from crowd.integrations import signing, webhooks
from crowd.integrations.addresses import check_url
from crowd.integrations.models import URL_CHARACTERS, Delivery, Event, Outcome
from frontend.pages import page_of, project_page, render_tab


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="Address",
        max_length=URL_CHARACTERS,
        validators=[check_url],
        widget=forms.URLInput({"placeholder": "https://example.org/hook"}),
    )
    events = forms.MultipleChoiceField(
        label="Send a message when",
        choices=Event.choices,
        initial=Event.values,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one."},
    )


class ChangeForm(WebhookForm):
    active = forms.BooleanField(label="On", required=False, help_text="While it is off, events are dropped.")


@project_page
def webhook_list(request: HttpRequest, project: Project) -> HttpResponse:
    form = WebhookForm(request.POST or None)
    if form.is_valid():
        try:
            added = webhooks.add_webhook(project, form.cleaned_data["url"], form.cleaned_data["events"])
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "Added. Give the receiver its secret, then send a test.")
            return redirect("webhook", project.pk, added.pk)
    newest = Delivery.objects.filter(webhook=OuterRef("pk")).order_by("-pk").values("state")[:1]
    rows = project.webhooks.annotate(last_state=Subquery(newest)).order_by("pk")
    return render_tab(request, project, "webhooks", "project/webhooks.html", form=form, rows=rows)


def attempts_of(delivery: Delivery) -> list[dict[str, Any]]:
    return [
        each | {"at": datetime.fromisoformat(each["at"]), "outcome": Outcome(each["outcome"]).label}
        for each in reversed(delivery.attempts)
    ]


@project_page
def webhook(request: HttpRequest, project: Project, webhook_id: int) -> HttpResponse:
    own = get_object_or_404(project.webhooks, pk=webhook_id)
    form = ChangeForm(
        request.POST or None, initial={"url": own.url, "events": own.events, "active": own.active}
    )
    if form.is_valid():
        try:
            webhooks.change_webhook(own, form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "Saved.")
            return redirect("webhook", project.pk, own.pk)
    page = page_of(request, own.deliveries.all(), newest_first=True)
    context = {
        "webhook": own,
        "form": form,
        "secret": signing.unseal(own.sealed_secret),
        "secret_lost": Outcome.SECRET_LOST.label,
        "page": page,
        "rows": [(delivery, attempts_of(delivery)) for delivery in page.rows],
        "sending": own.active and any(delivery.due for delivery in page.rows),
    }
    return render_tab(request, project, "webhooks", "project/webhook.html", **context)


@require_POST
@project_page
def send(
    request: HttpRequest, project: Project, webhook_id: int, delivery_id: int | None = None
) -> HttpResponse:
    """Send a delivery again, or else a test."""
    own = get_object_or_404(project.webhooks, pk=webhook_id)
    if not own.active:
        messages.error(request, webhooks.TURNED_OFF)
    elif delivery_id is None:
        webhooks.send_test(own)
    else:
        webhooks.send_again(get_object_or_404(own.deliveries, pk=delivery_id))
    return redirect("webhook", project.pk, own.pk)


@require_POST
@project_page
def delete(request: HttpRequest, project: Project, webhook_id: int) -> HttpResponse:
    webhooks.delete_webhook(get_object_or_404(project.webhooks, pk=webhook_id))
    messages.success(request, "The webhook is deleted.")
    return redirect("webhooks", project.pk)
