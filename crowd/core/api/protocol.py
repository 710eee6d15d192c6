"""What every route shares: parsing input, and one shape of error."""

import logging
from typing import Any, cast

from django.core import exceptions as django_errors
from django.db import InterfaceError, OperationalError
from drf_spectacular.openapi import AutoSchema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from crowd.accounts.models import User
from crowd.core.errors import Refused
from crowd.formats.errors import InputError


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField()
    code = serializers.CharField()
    fields_ = serializers.DictField(required=False)

    def get_fields(self) -> dict[str, Any]:
        return {name.rstrip("_"): field for name, field in super().get_fields().items()}


class Schema(AutoSchema):
    """Describes the error reply on every route."""

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        error = self._get_response_for_code(ErrorSerializer, "4XX", direction=direction)
        return {**super()._get_response_bodies(direction), "4XX": {**error, "description": "Refused"}}


def caller(request: Request) -> User:
    return cast(User, request.user)


def parsed(serializer: type[serializers.Serializer], data: Any, **options: Any) -> dict[str, Any]:
    checked = serializer(data=data, **options)
    checked.is_valid(raise_exception=True)
    return checked.validated_data


def parsed_settings(
    serializer: type[serializers.Serializer],
    request: Request,
    *beside: type[serializers.Serializer],
    partial: bool = False,
) -> dict[str, Any]:
    """Like `parsed`, but refuse unknown and read-only fields. `beside` describes the body's other fields.

    A client may GET an object, change it and send all of it back. Its read-only fields are then ignored.
    """
    sent = set(request.data) - {"csrfmiddlewaretoken"}
    shapes = [shape().fields for shape in (serializer, *beside)]
    usable: set[str] = set()
    for fields in shapes:
        whole = sent >= {name for name, field in fields.items() if not field.write_only}
        usable |= {name for name, field in fields.items() if whole or not field.read_only}
    if unusable := sorted(sent - usable):
        known = {name for fields in shapes for name in fields}
        raise exceptions.ValidationError(
            {name: ["It cannot be set." if name in known else "There is no such field."] for name in unusable}
        )
    return parsed(serializer, request.data, partial=partial)


def sentences(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(
            sentences(value) if name == "non_field_errors" else f"{name}: {sentences(value)}"
            for name, value in detail.items()
        )
    return " ".join(map(sentences, detail)) if isinstance(detail, list) else str(detail)


def error_reply(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{detail, code}`, with `fields` too where input was invalid."""
    if isinstance(error, Refused):
        return Response({"detail": str(error), "code": error.code}, error.status)
    if isinstance(error, InputError):
        return Response({"detail": str(error), "code": "bad_file"}, 400)
    if isinstance(error, OperationalError | InterfaceError):
        logging.getLogger(__name__).warning("The database refused a request: %s", error)
        detail = "The database is not taking requests. Nothing was stored; send it again."
        return Response({"detail": detail, "code": "unavailable"}, 503, headers={"Retry-After": "2"})
    if isinstance(error, django_errors.ValidationError):
        error = exceptions.ValidationError(serializers.as_serializer_error(error))
    reply = exception_handler(error, context)
    if reply and isinstance(error, exceptions.ValidationError):
        fields = error.detail if isinstance(error.detail, dict) else {}
        reply.data = {"detail": sentences(error.detail), "code": "invalid", "fields": fields}
    elif reply:
        reply.data["code"] = reply.data["detail"].code
    return reply
