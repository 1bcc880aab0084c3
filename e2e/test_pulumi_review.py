"""`setwise run --review` with Pulumi."""

import pytest

from harness import SETWISE, converse
from pulumi_stack import NEW_ORIGIN, PATHS_AT_FIRST, PATHS_BY_ELEMENT

REVIEW = [SETWISE, "run", "--review", "--", "pulumi"]


@pytest.fixture
def edited(shop):
    shop.properties()["origins"].insert(0, NEW_ORIGIN)
    shop.save()
    return shop


def test_a_preview_ends_with_the_report(edited):
    result = edited.execute([*REVIEW, "preview", "--diff"]).ok()
    assert "+ origins" in result.out and "1 resource to update" in result.out and "[urn=" not in result.out


def test_only_yes_updates(edited):
    assert converse(edited, [*REVIEW, "up"], ["no\n"]).status != 0
    assert edited.paths() == PATHS_AT_FIRST
    result = converse(edited, [*REVIEW, "up", "--refresh"], ["show\n", "yes\n"]).ok()
    assert "[urn=" in result.out and edited.paths() == PATHS_BY_ELEMENT
    assert list(edited.temporary.glob("setwise-*")) == []


@pytest.mark.parametrize("domain", ["unreviewed.example.com", {"fn::secret": "Plover-5520"}])
def test_an_update_that_was_not_shown_is_refused(edited, domain):
    def edit_and_approve():
        edited.properties()["origins"][0] = NEW_ORIGIN | {"domainName": domain}
        edited.save()
        return "yes\n"

    result = converse(edited, [*REVIEW, "up"], [edit_and_approve])
    assert result.status != 0 and "differs from the report" in result.err and "Plover" not in result.text
    assert edited.paths() == PATHS_AT_FIRST


def test_a_preview_that_fails_for_its_changes_shows_them(edited):
    result = edited.execute([*REVIEW, "preview", "--expect-no-changes"])
    assert result.status != 0 and "+ origins" in result.out


def test_yes_on_the_command_line_skips_the_question(edited):
    assert "Enter a value" not in edited.execute([*REVIEW, "up", "-ry"]).ok().out
    assert edited.paths() == PATHS_BY_ELEMENT
