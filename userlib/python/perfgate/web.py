# SPDX-License-Identifier: MIT
"""Middleware that makes each request one call of a region such as "GET /users/{id}".

A client chooses the path and the method, so neither goes into a name as it is: the path is the
call's note. A name is fixed when its call begins, so the route is looked up first.
"""

import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator, MutableMapping
from typing import Any, Optional

from ._decorator import COROUTINE
from ._markers import Region, Steps, is_profiled

__all__ = ["ASGIMiddleware", "WSGIMiddleware", "aiohttp_middleware"]

_Request = MutableMapping[str, Any]
_Route = Callable[[Any], Optional[str]]

_METHODS = frozenset("CONNECT DELETE GET HEAD OPTIONS PATCH POST PUT QUERY TRACE WEBSOCKET".split())
_MAX_LAYERS = 64


def _begin(method: str, route: Optional[str], path: str) -> Steps:
    name = f"{method if method in _METHODS else 'OTHER'} {route or '(no route)'}"
    return Region(name, note=path.replace("\0", "%00"))._begin()


def _layers(app: Any) -> Iterator[Any]:
    """The application, and those inside it, by the names that middleware commonly uses."""
    for _ in range(_MAX_LAYERS):
        app = getattr(app, "__self__", app)
        if app is None:
            return
        yield app
        app = getattr(app, "app", None) or getattr(app, "application", None)


def _starlette_route(routes: Iterable[Any], scope: _Request) -> Optional[str]:
    wrong_method = None
    for route in routes:
        match, inner = route.matches(scope)
        pattern: str = getattr(route, "path", "")
        if match.name == "PARTIAL":
            wrong_method = wrong_method or pattern
        elif match.name == "FULL" and getattr(route, "routes", None):
            rest = _starlette_route(route.routes, {**scope, **inner})
            return rest and pattern + rest
        elif match.name == "FULL":
            return pattern + "/{path}" if hasattr(route, "routes") else pattern
    return wrong_method


def _django_route(path: str) -> str:
    from importlib import import_module

    return "/" + str(import_module("django.urls").resolve(path).route).lstrip("^")


def _is_django(app: Any) -> bool:
    return isinstance(app, getattr(sys.modules.get("django.core.handlers.base"), "BaseHandler", ()))


def _asgi_route(app: Any, scope: _Request) -> Optional[str]:
    for layer in (*_layers(app), scope.get("app")):
        if hasattr(layer, "routes"):
            return _starlette_route(layer.routes, scope)
        if _is_django(layer):
            return _django_route(scope["path"].removeprefix(scope.get("root_path", "")))
    return None


def _wsgi_text(text: str) -> str:
    """WSGI gives bytes as Latin-1."""
    return text.encode("latin-1", "replace").decode(errors="backslashreplace")


def _wsgi_route(app: Any, environ: _Request) -> Optional[str]:
    for layer in _layers(app):
        if hasattr(layer, "url_map"):
            # Flask's own adapter knows of subdomains.
            request = layer.request_class(environ, populate_request=False, shallow=True)
            return str(layer.create_url_adapter(request).match(return_rule=True)[0].rule)
        if _is_django(layer):
            return _django_route(_wsgi_text(environ.get("PATH_INFO") or "/"))
    return None


def _find(route: Callable[[Any, _Request], Optional[str]], app: Any) -> _Route:
    def find(request: _Request) -> Optional[str]:
        try:
            return route(app, request)
        except Exception:
            # Routers raise for a path that they lack. The application will answer that.
            return None

    return find


class ASGIMiddleware:
    """Knows the routes of Starlette, FastAPI and Django. For others, route(scope) gives one."""

    def __init__(self, app: Callable[..., Awaitable[None]], route: Optional[_Route] = None) -> None:
        self.app = app
        self._route = route or _find(_asgi_route, app)

    async def __call__(self, scope: _Request, receive: Any, send: Any) -> None:
        if scope["type"] not in ("http", "websocket") or not is_profiled():
            return await self.app(scope, receive, send)
        steps = _begin(scope.get("method", "WEBSOCKET"), self._route(scope), scope["path"])
        await steps.over(_answer(self.app, scope, receive, send), COROUTINE)


async def _answer(handler: Callable[..., Awaitable[Any]], *args: Any) -> Any:
    return await handler(*args)


class _Body:
    """The call lasts until the server closes the response."""

    def __init__(self, steps: Steps, body: Iterable[bytes]) -> None:
        self._steps, self._body = steps, body
        self._chunks: Optional[Iterator[bytes]] = None

    def __iter__(self) -> Iterator[bytes]:
        return self

    def __next__(self) -> bytes:
        if self._chunks is None:
            self._chunks = self._steps.call(lambda: iter(self._body))
        return self._steps.call(self._chunks.__next__)

    def close(self) -> None:
        try:
            if hasattr(self._body, "close"):
                self._steps.call(self._body.close)
        finally:
            self._steps.end()


class _SizedBody(_Body):
    """From a length of 1, a server works out the Content-Length."""

    def __len__(self) -> int:
        return len(self._body)  # type: ignore[arg-type]


class WSGIMiddleware:
    """Knows the routes of Flask and Django. For others, route(environ) gives one."""

    def __init__(self, app: Callable[..., Iterable[bytes]], route: Optional[_Route] = None) -> None:
        self.app = app
        self._route = route or _find(_wsgi_route, app)

    def __call__(self, environ: _Request, start_response: Any) -> Iterable[bytes]:
        if not is_profiled():
            return self.app(environ, start_response)
        steps = _begin(environ.get("REQUEST_METHOD", ""), self._route(environ),
                       _wsgi_text(environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")))
        try:
            body = steps.call(self.app, environ, start_response)
        except BaseException:
            steps.end()
            raise
        # The server must recognise its own wrapper to use sendfile.
        file_wrapper = environ.get("wsgi.file_wrapper")
        if type(body) in (list, tuple) or (isinstance(file_wrapper, type)
                                           and isinstance(body, file_wrapper)):
            steps.end()
            return body
        return (_SizedBody if hasattr(body, "__len__") else _Body)(steps, body)


async def aiohttp_middleware(request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
    """web.Application(middlewares=[perfgate.web.aiohttp_middleware])"""
    if not is_profiled():
        return await handler(request)
    resource = request.match_info.route.resource
    route = None if resource is None else resource.canonical or "/"
    steps = _begin(request.method, route, request.path)
    return await steps.over(_answer(handler, request), COROUTINE)


# What aiohttp.web.middleware does.
setattr(aiohttp_middleware, "__middleware_version__", 1)
