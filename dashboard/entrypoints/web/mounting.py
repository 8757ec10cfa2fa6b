"""Gives each request the address that its reader used, whatever a proxy has made of it."""

from collections.abc import Iterable
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

from dashboard.mirror.events.models import HOOKS_PATH
from dashboard.settings import Settings


class Mount:
    """WSGI middleware. The settings say where Hookwatch is, so no header has to, and none is believed."""

    def __init__(self, app: Flask, settings: Settings) -> None:
        self.inner, self.routes = app.wsgi_app, app.url_map
        self.public = urlsplit(settings.public_url or "")
        self.capture_prefix = unquote(urlsplit(settings.capture_url or "").path, "latin-1")

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["PATH_INFO"] = self._without_prefix(environ.get("PATH_INFO", ""))
        if self.public.netloc:
            environ["wsgi.url_scheme"], environ["HTTP_HOST"] = self.public.scheme, self.public.netloc
            environ["SCRIPT_NAME"] = self.public.path
        return self.inner(environ, start_response)

    def _without_prefix(self, path: str) -> str:
        """The proxy may have taken it off already, and it may be the name of a page too, such as `/alerts`."""
        if self.capture_prefix and path.startswith(f"{self.capture_prefix}{HOOKS_PATH}/"):
            return path.removeprefix(self.capture_prefix)
        if not self.public.path or not f"{path}/".startswith(f"{self.public.path}/"):
            return path
        rest = path.removeprefix(self.public.path)
        return path if self._is_route(path) and not self._is_route(rest) else rest or "/"

    def _is_route(self, path: str) -> bool:
        return bool(path and self.routes.bind("").allowed_methods(path))
