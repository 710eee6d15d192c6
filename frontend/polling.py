"""Middleware for htmx polling: if the user has lost access to the polled page, reload the whole page."""

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh


class ReloadWhenGone(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # Otherwise htmx would follow the redirect to the sign-in page, and blank the polled element.
        if (
            request.method == "GET"
            and "HX-Request" in request.headers
            and response.status_code in (302, 403, 404)
        ):
            return HttpResponseClientRefresh()
        return response
