"""A small client of GitHub's API, which sends its token to no other server."""

from __future__ import annotations

import http.client
import json
import re
import urllib.request
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

_TIMEOUT_SECONDS = 30
_MOST_REDIRECTS = 5
_MOST_PAGES = 100


class ApiError(Exception):
    """A request failed."""


class TokenRefused(ApiError):
    """The token is not valid, or may not do what was asked."""


class Unavailable(ApiError):
    """The server or the network failed, and another try may succeed."""


class _EveryAnswer(urllib.request.HTTPErrorProcessor):
    """Hands back answers of any status. By itself, urllib would follow a redirect anywhere with the token."""

    def http_response(self, request: urllib.request.Request, response: http.client.HTTPResponse) -> Any:
        return response

    https_response = http_response


class Api:
    def __init__(self, url: str, token: str) -> None:
        # Python's own error about a malformed header would quote the token.
        if not re.fullmatch(r"[!-~]+", token):
            raise TokenRefused("the input `token` is empty or is no token")
        self._url = url.rstrip("/")
        self._token = token

    def request(self, method: str, path: str, body: object = None) -> Any:
        answer, _ = self._send(method, self._url + path, body)
        return answer

    def each(self, path: str) -> Iterator[Any]:
        """Yields the items of every page of a list."""
        url = f"{self._url}{path}?per_page=100"
        for _ in range(_MOST_PAGES):
            items, headers = self._send("GET", url)
            yield from items
            next_page = re.search(r'<([^>]*)>\s*;\s*rel="next"', headers.get("Link", ""))
            if next_page is None:
                return
            url = urljoin(url, next_page[1])
        raise ApiError(f"a list has more than {_MOST_PAGES} pages")

    def own_login(self) -> str:
        """Asks GraphQL, since the REST API names the owner of neither a workflow's token nor an app's."""
        # GitHub Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
        url = self._url.removesuffix("/v3") + "/graphql"
        answer, _ = self._send("POST", url, {"query": "{ viewer { login } }"})
        if answer.get("errors"):
            raise ApiError(f"the API did not say whose token this is ({answer['errors'][0]['message']})")
        return str(answer["data"]["viewer"]["login"])

    def _send(self, method: str, url: str, body: object = None) -> tuple[Any, http.client.HTTPMessage]:
        for _ in range(_MOST_REDIRECTS):
            status, headers, content = self._send_once(method, url, body)
            if 200 <= status < 300:
                return json.loads(content), headers
            if status not in (301, 302, 307, 308):
                raise _error(status, headers, content)
            # A repository that was renamed answers with a redirect.
            url = urljoin(url, headers.get("Location", ""))
        raise ApiError("the API redirects without end")

    def _send_once(self, method: str, url: str, body: object) -> tuple[int, http.client.HTTPMessage, bytes]:
        if _origin(url) != _origin(self._url):
            raise ApiError("the API pointed to another server, to which the token is not sent")
        request = urllib.request.Request(
            url,
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={
                "Accept": "application/vnd.github+json",
                "Authorization": f"Bearer {self._token}",
                "Content-Type": "application/json",
                "User-Agent": "setwise-action",
            },
        )
        try:
            with urllib.request.build_opener(_EveryAnswer).open(
                request, timeout=_TIMEOUT_SECONDS
            ) as response:
                return response.status, response.headers, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise Unavailable(f"the API did not answer ({error})") from error


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()


def _error(status: int, headers: http.client.HTTPMessage, content: bytes) -> ApiError:
    try:
        reason = f"the API answered {status} ({json.loads(content)['message']})"
    except (ValueError, KeyError, TypeError):
        reason = f"the API answered {status}"
    # A rate limit can be a 403 too, and advice about permissions would then mislead.
    if "Retry-After" in headers or headers.get("X-RateLimit-Remaining") == "0":
        return ApiError(reason)
    if status in (401, 403):
        return TokenRefused(reason)
    if status >= 500:
        return Unavailable(reason)
    return ApiError(reason)
