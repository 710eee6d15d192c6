"""The routes of a project's webhooks and their log."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from crowd.core.api.protocol import caller, parsed_settings
from crowd.core.people.permissions import managed_project
from crowd.integrations import signing, webhooks
from crowd.integrations.addresses import check_url
from crowd.integrations.models import URL_CHARACTERS, Delivery, Event, Webhook


class WebhookSerializer(serializers.ModelSerializer):
    url = serializers.CharField(max_length=URL_CHARACTERS, validators=[check_url])
    events = serializers.ListField(
        child=serializers.ChoiceField(Event.choices),
        allow_empty=False,
        required=False,
        help_text="By default, all.",
    )
    active = serializers.BooleanField(default=True)
    secret = serializers.SerializerMethodField(help_text="The receiver verifies signatures with it.")

    class Meta:
        model = Webhook
        fields = ["id", "url", "events", "active", "secret", "created"]

    def get_secret(self, webhook: Webhook) -> str | None:
        return signing.unseal(webhook.sealed_secret)


class DeliverySerializer(serializers.ModelSerializer):
    class Meta:
        model = Delivery
        fields = ["id", "message_id", "event", "data", "state", "attempts", "due", "created"]


def managed_webhook(request: Request, project_id: int, webhook_id: int) -> Webhook:
    return get_object_or_404(managed_project(caller(request), project_id).webhooks, pk=webhook_id)


@extend_schema_view(get=extend_schema(operation_id="projects_webhooks_list"))
class WebhookList(generics.ListAPIView):
    serializer_class = WebhookSerializer

    def get_queryset(self) -> QuerySet[Webhook]:
        return managed_project(caller(self.request), self.kwargs["project_id"]).webhooks.all()

    @extend_schema(responses={201: WebhookSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        project = managed_project(caller(request), project_id)
        given = parsed_settings(WebhookSerializer, request)
        webhook = webhooks.add_webhook(
            project, given["url"], given.get("events", Event.values), given["active"]
        )
        return Response(WebhookSerializer(webhook).data, 201)


class WebhookDetail(APIView):
    serializer_class = WebhookSerializer

    def get(self, request: Request, **ids: Any) -> Response:
        return Response(WebhookSerializer(managed_webhook(request, **ids)).data)

    def patch(self, request: Request, **ids: Any) -> Response:
        webhook = managed_webhook(request, **ids)
        changes = parsed_settings(WebhookSerializer, request, partial=True)
        return Response(WebhookSerializer(webhooks.change_webhook(webhook, changes)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **ids: Any) -> Response:
        webhooks.delete_webhook(managed_webhook(request, **ids))
        return Response(status=204)


class DeliveryList(generics.ListAPIView):
    serializer_class = DeliverySerializer

    def get_queryset(self) -> QuerySet[Delivery]:
        return managed_webhook(self.request, **self.kwargs).deliveries.all()

    @extend_schema(operation_id="projects_webhooks_test", request=None, responses={202: DeliverySerializer})
    def post(self, request: Request, **ids: Any) -> Response:
        """Send a `webhook.test` event."""
        return Response(DeliverySerializer(webhooks.send_test(managed_webhook(request, **ids))).data, 202)


@extend_schema(request=None, responses={202: DeliverySerializer})
@api_view(["POST"])
def resend(request: Request, delivery_id: int, **ids: Any) -> Response:
    """Send a delivery again now, with the same id and body."""
    delivery = get_object_or_404(managed_webhook(request, **ids).deliveries, pk=delivery_id)
    return Response(DeliverySerializer(webhooks.send_again(delivery)).data, 202)


urlpatterns = [
    path("", WebhookList.as_view()),
    path("<id:webhook_id>/", WebhookDetail.as_view()),
    path("<id:webhook_id>/deliveries/", DeliveryList.as_view()),
    path("<id:webhook_id>/deliveries/<id:delivery_id>/resend/", resend),
]
