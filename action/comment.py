"""Keeps one comment for each key on a pull request."""

from __future__ import annotations

import hashlib
import re
import time
from typing import Any

from api import Api, ApiError, Unavailable
from runner import PullRequest

_PAUSES_IN_SECONDS = (1, 2)

# Only a marker at the very start of a comment counts. No text of a plan can get there, so a plan that quotes
# one cannot make its comment pass for another job's.
_MARKER = re.compile(r"<!-- setwise key=(?P<key>\w+) commit=(?P<commit>\w+) -->")


def keep_up_to_date(api: Api, pull_request: PullRequest, key: str, text: str) -> str:
    """Returns the address of the comment, or nothing if a newer one was left as it is."""
    for pause in _PAUSES_IN_SECONDS:
        try:
            return _attempt(api, pull_request, key, text)
        except Unavailable:
            # A request that seemed to fail may have made the comment, so the next try looks for it again.
            time.sleep(pause)
    return _attempt(api, pull_request, key, text)


def _attempt(api: Api, pull_request: PullRequest, key: str, text: str) -> str:
    try:
        return _write(api, pull_request, key, text)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        # A proxy's login page, for one, has status 200 and none of the expected fields.
        raise ApiError("the API's answer was not understood") from error


def _write(api: Api, pull_request: PullRequest, key: str, text: str) -> str:
    repository = f"/repos/{pull_request.repository}"
    thread = f"{repository}/issues/{pull_request.number}/comments"
    # A digest fits into an HTML comment whatever characters the key has.
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]
    payload = {"body": f"<!-- setwise key={digest} commit={pull_request.commit} -->\n{text}"}

    commits = _own_comments(api, thread, digest)
    if not commits:
        return str(api.request("POST", thread, payload)["html_url"])

    # A slow or repeated run for an old commit must not replace what was found for the newest one.
    other_commits = set(commits.values()) - {pull_request.commit}
    if other_commits:
        newest = api.request("GET", f"{repository}/pulls/{pull_request.number}")["head"]["sha"]
        if newest in other_commits:
            print("The comment is about a newer commit, and was left as it is.")
            return ""

    # Two runs at the same moment can each have made a comment, and neither may keep an old verdict.
    edited = [api.request("PATCH", f"{repository}/issues/comments/{number}", payload) for number in commits]
    return str(edited[0]["html_url"])


def _own_comments(api: Api, thread: str, digest: str) -> dict[int, str]:
    """Maps the id of each comment that the action wrote for this key to the commit that it is about."""
    login = api.own_login()
    commits = {}
    for comment in api.each(thread):
        marker = _MARKER.match(comment.get("body") or "")
        # Anyone can copy the marker, and the token may edit anyone's comment, so the author must fit too.
        if marker and marker["key"] == digest and _author(comment) == login:
            commits[int(comment["id"])] = marker["commit"]
    return commits


def _author(comment: Any) -> str | None:
    """A comment can outlive the account that wrote it."""
    user = comment["user"]
    return str(user["login"]) if user else None
