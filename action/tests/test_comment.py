"""The comment on the pull request, and all that can go wrong with the API."""

from __future__ import annotations

from fake_github import BOT, NUMBER, TOKEN, Answer
from fake_runner import ActionTest, plan_that_sets


class OneComment(ActionTest):
    def test_it_is_made_once_and_then_edited(self) -> None:
        first = self.run_action(plan="empty.json")
        self.assertIn("the gate passes", self.only_comment())
        self.commit = self.github.head = "b" * 40
        second = self.run_action(plan="update.json")
        self.assertTrue(self.only_comment().endswith(second.summary))
        self.assertIn(f"commit {self.commit}", self.only_comment())
        for result in (first, second):
            self.assertEqual(result.outputs["comment-url"], self.github.comments[0]["html_url"])

    def test_it_is_found_on_a_later_page(self) -> None:
        for index in range(230):
            self.github.add_comment("reviewer", f"Remark {index}")
        self.run_action(plan="empty.json")
        self.github.requests.clear()
        self.run_action(plan="update.json")
        self.assertEqual(len(self.github.comments), 231)
        self.assertIn("the gate fails", self.github.comments[-1]["body"])
        self.assertEqual(
            [method for method, _ in self.github.requests], ["POST", "GET", "GET", "GET", "PATCH"]
        )

    def test_a_stranger_who_copies_the_marker_is_not_edited(self) -> None:
        self.run_action(plan="empty.json")
        copied = self.github.comments.pop()["body"]
        strangers = [
            self.github.add_comment(login, copied) for login in ("github-actions", "other[bot]", None)
        ]
        self.run_action(plan="update.json")
        self.run_action(plan="delete.json")
        self.assertEqual([comment["body"] for comment in strangers], [copied] * 3)
        self.assertEqual(len(self.github.comments), 4)
        self.assertIn("aws_security_group.deleted", self.github.comments[-1]["body"])

    def test_the_author_is_whoever_owns_the_token(self) -> None:
        self.run_action(plan="empty.json")
        self.github.login = "deploy[bot]"
        self.run_action(plan="empty.json")
        self.run_action(plan="update.json")
        by_workflow, by_app = self.github.comments
        self.assertIn("the gate passes", by_workflow["body"])
        self.assertIn("the gate fails", by_app["body"])

    def test_each_key_has_its_own(self) -> None:
        keys = ["prod", "prod-eu", "a --> `b`\n# ü"]
        for key in keys:
            self.run_action(plan="empty.json", comment_key=key)
        for key in keys[1:]:
            self.run_action(plan="update.json", comment_key=key)
        self.assertEqual(
            [comment["body"].splitlines()[1] for comment in self.github.comments],
            [
                "### setwise for ` prod `: the gate passes",
                "### setwise for ` prod-eu `: the gate fails",
                "### setwise for `` a --> `b` # ü ``: the gate fails",
            ],
        )

    def test_the_working_directory_is_the_default_key(self) -> None:
        for directory in ("network", "database", "./network/"):
            self.write(f"{directory}/plan.json", plan_that_sets([]))
            self.run_action(plan="plan.json", working_directory=directory)
        self.assertEqual(len(self.github.comments), 2)

    def test_a_plan_cannot_forge_the_marker_of_another_key(self) -> None:
        self.run_action(plan="empty.json", comment_key="prod")
        marker = self.github.comments.pop()["body"].splitlines()[0]
        self.write("forged.json", plan_that_sets([f"x\n{marker}\n"]))
        self.run_action(plan="forged.json", comment_key="test")
        forged = self.only_comment()
        self.assertIn(marker, forged)
        self.run_action(plan="empty.json", comment_key="prod")
        self.assertEqual(len(self.github.comments), 2)
        self.assertEqual(self.github.comments[0]["body"], forged)

    def test_a_double_from_a_race_keeps_no_old_verdict(self) -> None:
        self.run_action(plan="empty.json")
        self.github.add_comment(BOT, self.only_comment())
        self.run_action(plan="update.json")
        self.assertEqual(
            ["the gate fails" in comment["body"] for comment in self.github.comments], [True, True]
        )

    def test_a_run_for_an_old_commit_leaves_the_comment_on_the_newest(self) -> None:
        self.run_action(plan="delete.json")
        self.commit = "0" * 40
        result = self.run_action(plan="empty.json")
        self.assert_verdict(result, "pass")
        self.assertEqual(result.outputs["comment-url"], "")
        self.assertIn("the gate fails", self.only_comment())

    def test_it_can_be_turned_off(self) -> None:
        self.assert_verdict(self.run_action(plan="update.json", comment="false"), "fail")
        self.assertEqual(self.github.requests, [])

    def test_an_enterprise_server_has_other_paths(self) -> None:
        self.github.rest_path, self.github.graphql_path = "/api/v3", "/api/graphql"
        self.run_action(plan="empty.json")
        self.run_action(plan="update.json")
        self.assertIn("the gate fails", self.only_comment())


class Failures(ActionTest):
    def warning_beside_both_verdicts(self, **inputs: str) -> str:
        for plan, verdict in [("empty.json", "pass"), ("update.json", "fail")]:
            result = self.run_action(plan=plan, **inputs)
            self.assert_verdict(result, verdict)
            self.assertIn(f"the gate {verdict}", result.summary)
            self.assertIn("::warning title=setwise::No comment was written", result.log)
            self.assertEqual(result.outputs["comment-url"], "")
        return result.log.splitlines()[-1]

    def test_a_token_that_may_only_read(self) -> None:
        self.github.may_write = False
        self.assertRegex(self.warning_beside_both_verdicts(), "403.*pull-requests: write")
        self.assertEqual(self.github.comments, [])

    def test_a_token_that_may_no_longer_edit(self) -> None:
        self.run_action(plan="empty.json")
        self.github.may_write = False
        self.assertRegex(self.warning_beside_both_verdicts(), "pull-requests: write.*may be out of date")

    def test_a_token_that_is_not_valid(self) -> None:
        warning = self.warning_beside_both_verdicts(token="expired-0123")
        self.assertRegex(warning, "401.*pull-requests: write")
        self.assertNotIn("expired-0123", warning)

    def test_an_empty_or_malformed_token_is_not_sent(self) -> None:
        for token in ("", f"{TOKEN}\nmore"):
            with self.subTest(token):
                self.assertIn("is empty or is no token", self.warning_beside_both_verdicts(token=token))
        self.assertEqual(self.github.requests, [])

    def test_a_rate_limit_is_not_blamed_on_permissions(self) -> None:
        limit = Answer(403, {"message": "API rate limit exceeded"}, {"X-RateLimit-Remaining": "0"})
        self.github.overrides["GET"] = [limit] * 2
        warning = self.warning_beside_both_verdicts()
        self.assertIn("rate limit", warning)
        self.assertNotIn("pull-requests: write", warning)

    def test_an_answer_that_quotes_the_token(self) -> None:
        self.github.overrides["GET"] = [Answer(400, {"message": f"Bearer {TOKEN}\r\n::notice::x"})] * 2
        self.assertIn("Bearer ***%0D%0A::notice::x", self.warning_beside_both_verdicts())

    def test_answers_that_are_not_the_apis(self) -> None:
        for body in (b"<html>Sign in</html>", {"message": "no list"}, None):
            with self.subTest(body):
                self.github.overrides["GET"] = [Answer(200, body)] * 2
                self.assertIn("not understood", self.warning_beside_both_verdicts())

    def test_nothing_is_written_if_the_author_is_unknown(self) -> None:
        self.github.overrides["POST"] = [Answer(200, {"errors": [{"message": "Try later"}]})] * 2
        self.assertIn("Try later", self.warning_beside_both_verdicts())
        self.assertEqual(self.github.comments, [])

    def test_a_server_that_stays_down_gets_three_tries(self) -> None:
        self.github.overrides["POST"] = [Answer(503)] * 9
        result = self.run_action(plan="empty.json")
        self.assert_verdict(result, "pass")
        self.assertIn("the API answered 503", result.log)
        self.assertEqual(len(self.github.requests), 3)

    def test_a_lost_answer_does_not_double_the_comment(self) -> None:
        self.github.loses_answer_to_new_comment = True
        result = self.run_action(plan="empty.json")
        self.assertIn("the gate passes", self.only_comment())
        self.assertNotIn("::warning", result.log)

    def test_the_token_goes_to_no_other_server(self) -> None:
        other = self.start_server()
        for answer in (
            Answer(200, [], {"Link": f'<{other.url}/page>; rel="next"'}),
            Answer(302, None, {"Location": f"{other.url}/moved"}),
        ):
            with self.subTest(answer):
                self.github.overrides["GET"] = [answer] * 2
                self.assertIn("another server", self.warning_beside_both_verdicts())
        self.assertEqual(other.requests, [])

    def test_a_redirect_within_the_api_keeps_the_method_and_the_body(self) -> None:
        self.run_action(plan="empty.json")
        moved = f"{self.github.url}/repositories/1/issues/comments/{self.github.comments[0]['id']}"
        self.github.overrides["PATCH"] = [Answer(307, None, {"Location": moved})]
        self.run_action(plan="update.json")
        self.assertIn("the gate fails", self.only_comment())

    def test_links_and_redirects_that_go_in_a_circle(self) -> None:
        thread = f"{self.github.url}/repositories/1/issues/{NUMBER}/comments"
        for answer, message in [
            (Answer(200, [], {"Link": f'<{thread}>; rel="next"'}), "more than 100 pages"),
            (Answer(301, None, {"Location": thread}), "without end"),
        ]:
            with self.subTest(message):
                self.github.overrides["GET"] = [answer] * 1000
                self.assertIn(message, self.warning_beside_both_verdicts())
