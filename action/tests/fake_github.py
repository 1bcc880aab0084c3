"""A stand-in on loopback for the parts of GitHub's API that the action uses."""

from __future__ import annotations

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

TOKEN = "stand-in-0123456789"
REPOSITORY = "example/stacks"
NUMBER = 7
BOT = "github-actions[bot]"


@dataclass
class Answer:
    status: int
    body: object = None
    headers: dict[str, str] = field(default_factory=dict)


class FakeGitHub:
    """It has one pull request. As on GitHub, a token that may write can edit anyone's comment."""

    def __init__(self) -> None:
        self.comments: list[dict[str, Any]] = []
        self.requests: list[tuple[str, str]] = []
        self.head = "a" * 40
        self.login = BOT
        self.may_write = True
        self.rest_path = ""
        self.graphql_path = "/graphql"
        # Each of these answers is given once, in place of the true one, to the next request of its method.
        self.overrides: dict[str, list[Answer]] = {}
        self.loses_answer_to_new_comment = False

        self._server = HTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def add_comment(self, login: str | None, body: str) -> dict[str, Any]:
        number = 1000 + len(self.comments)
        comment = {
            "id": number,
            "user": {"login": login} if login else None,
            "body": body,
            "html_url": f"{self.url}/{REPOSITORY}/pull/{NUMBER}#issuecomment-{number}",
        }
        self.comments.append(comment)
        return comment

    def answer(self, method: str, target: str, authorization: str, body: Any) -> Answer:
        self.requests.append((method, target))
        if self.overrides.get(method):
            return self.overrides[method].pop(0)
        if authorization != f"Bearer {TOKEN}":
            return Answer(401, {"message": "Bad credentials"})

        url = urlsplit(target)
        if (method, url.path) == ("POST", self.graphql_path):
            return Answer(200, {"data": {"viewer": {"login": self.login}}})
        if method != "GET" and not self.may_write:
            return Answer(403, {"message": "Resource not accessible by integration"})
        if method != "GET" and len(body["body"]) > 65_536:
            return Answer(422, {"message": "Validation Failed"})

        # GitHub's paging links name the repository by its id.
        route = re.sub(f"^{self.rest_path}/(repos/{REPOSITORY}|repositories/1)/", "", url.path)
        if (method, route) == ("GET", f"pulls/{NUMBER}"):
            return Answer(200, {"head": {"sha": self.head}})
        if (method, route) == ("GET", f"issues/{NUMBER}/comments"):
            return self._page(parse_qs(url.query))
        if (method, route) == ("POST", f"issues/{NUMBER}/comments"):
            created = self.add_comment(self.login, body["body"])
            return Answer(502) if self.loses_answer_to_new_comment else Answer(201, created)
        for comment in self.comments:
            if (method, route) == ("PATCH", f"issues/comments/{comment['id']}"):
                comment["body"] = body["body"]
                return Answer(200, comment)
        return Answer(404, {"message": "Not Found"})

    def _page(self, query: dict[str, list[str]]) -> Answer:
        size = min(int(query.get("per_page", ["30"])[0]), 100)
        page = int(query.get("page", ["1"])[0])
        neighbours = {}
        if page > 1:
            neighbours["prev"] = page - 1
        if page * size < len(self.comments):
            neighbours["next"] = page + 1
        url = f"{self.url}{self.rest_path}/repositories/1/issues/{NUMBER}/comments?per_page={size}"
        link = ", ".join(f'<{url}&page={number}>; rel="{name}"' for name, number in neighbours.items())
        return Answer(200, self.comments[(page - 1) * size : page * size], {"Link": link} if link else {})


def _handler(github: FakeGitHub) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", "0")))
            authorization = self.headers.get("Authorization", "")
            answer = github.answer(self.command, self.path, authorization, json.loads(sent or "null"))
            content = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
            self.send_response(answer.status)
            for name, value in {**answer.headers, "Content-Length": str(len(content))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, format: str, *args: Any) -> None:
            """Keeps the requests out of the tests' output."""

    return Handler
