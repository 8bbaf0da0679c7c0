# SPDX-License-Identifier: MIT
"""Sends the same requests to an application of each framework, whose name begins its routes."""

import asyncio
import wsgiref.util

import django.conf
import django.core.asgi
import django.core.wsgi
import django.http
import django.urls
import fastapi
import flask

from marks import make_marks
from perfgate.web import ASGIMiddleware, WSGIMiddleware


def requests(name):
    return [("GET", f"/{name}/users/1"), ("GET", f"/{name}/users/2"), ("GET", f"/{name}/v2/feed"),
            ("GET", f"/{name}/missing"), ("MADEUP", f"/{name}/missing")]


def call_asgi(app, name):
    async def ask(method, path):
        async def receive():
            return await incoming.get()

        async def send(message):
            sent.append(message)

        incoming, sent = asyncio.Queue(), []
        incoming.put_nowait({"type": "http.request"})
        await app({"type": "http", "method": method, "path": path, "query_string": b"",
                   "headers": [], "server": ("localhost", 80)}, receive, send)
        return sent[0]["status"], b"".join(each.get("body", b"") for each in sent)

    async def main():
        return await asyncio.gather(*(ask(*request) for request in requests(name)))

    check(asyncio.run(main()))


def call_wsgi(app, name):
    def ask(method, path):
        environ = {"REQUEST_METHOD": method, "PATH_INFO": path, "SCRIPT_NAME": ""}
        statuses, content = [], b""
        wsgiref.util.setup_testing_defaults(environ)
        body = app(environ, lambda status, headers: statuses.append(int(status[:3])))
        for chunk in body:
            content += chunk
            make_marks(100)
        body.close()
        return statuses[0], content

    check([ask(*request) for request in requests(name)])


def check(answers):
    assert answers[:3] == [(200, b"1"), (200, b"2"), (200, b"ab")], answers
    assert [status for status, _ in answers[3:]] == [404, 404], answers


def feed():
    for chunk in (b"a", b"b"):
        make_marks(5)
        yield chunk


def with_fastapi():
    app, inner = fastapi.FastAPI(), fastapi.FastAPI()

    @app.get("/fastapi/users/{number}")
    def user(number: int):
        make_marks(1)
        return number

    @inner.get("/feed")
    async def stream():
        return fastapi.responses.StreamingResponse(feed())

    app.mount("/fastapi/v2", inner)
    app.add_middleware(ASGIMiddleware)
    call_asgi(app, "fastapi")


def with_flask():
    app = flask.Flask("test")

    @app.get("/flask/users/<int:number>")
    def user(number):
        make_marks(1)
        return str(number)

    app.get("/flask/v2/feed")(lambda: flask.Response(feed()))
    app.wsgi_app = WSGIMiddleware(app.wsgi_app)
    call_wsgi(app, "flask")


def django_user(request, number):
    make_marks(1)
    return django.http.HttpResponse(str(number))


urlpatterns = [django.urls.path(f"{name}/", django.urls.include([
    django.urls.path("users/<int:number>", django_user),
    django.urls.path("v2/feed", lambda request: django.http.StreamingHttpResponse(feed()))]))
    for name in ("django-wsgi", "django-asgi")]

with_fastapi()
with_flask()
django.conf.settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test")
call_wsgi(WSGIMiddleware(django.core.wsgi.get_wsgi_application()), "django-wsgi")
call_asgi(ASGIMiddleware(django.core.asgi.get_asgi_application()), "django-asgi")
