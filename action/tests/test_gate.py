"""The verdict, the job summary and the log."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from fake_github import TOKEN
from fake_runner import CASES, SETWISE, ActionTest, plan_that_sets

ALLOW_DELETION = '[[allow]]\naction = "delete"\ntype = "*"\nreason = "Routine"\n'


class Verdicts(ActionTest):
    def test_a_change_fails_by_default_and_is_reported(self) -> None:
        result = self.run_action(plan="update.json")
        self.assert_verdict(result, "fail")
        self.assertIn("the gate fails", result.summary)
        self.assertIn("limit: 1000 → 200", result.summary)
        self.assertEqual(Path(result.outputs["report"]).read_text(encoding="utf-8"), result.summary)
        self.assertIn("::error title=setwise::The gate fails (fail-on: change)", result.log)

    def test_fail_on_chooses_what_fails(self) -> None:
        for plan, fail_on, verdict in [
            ("empty.json", "change", "pass"),
            ("update.json", "delete", "pass"),
            ("delete.json", "delete", "fail"),
            ("delete.json", "replace, delete", "fail"),
            ("delete.json", "replace\ndelete\n", "fail"),
            ("delete.json", "never", "pass"),
        ]:
            with self.subTest(plan=plan, fail_on=fail_on):
                self.assert_verdict(self.run_action(plan=plan, fail_on=fail_on), verdict)

    def test_files_and_directories_start_in_the_working_directory(self) -> None:
        self.write("stack/one note.json", plan_that_sets(["new"]))
        (self.workspace / "stack/plans").mkdir()
        shutil.copy(self.workspace / "delete.json", self.workspace / "stack/plans")
        result = self.run_action(
            plan="one note.json\n\n  plans\n", working_directory="stack", fail_on="delete"
        )
        self.assert_verdict(result, "fail")
        self.assertIn("example_note.n0", result.summary)
        self.assertIn("aws_security_group.deleted", result.summary)

    def test_the_path_of_the_binary_starts_in_the_workspace(self) -> None:
        (self.workspace / "tools").mkdir()
        (self.bin / "setwise").rename(self.workspace / "tools/setwise")
        self.write("stack/plan.json", plan_that_sets([]))
        result = self.run_action(plan="plan.json", working_directory="stack", setwise="tools/setwise")
        self.assert_verdict(result, "pass")

    def test_a_push_gets_the_summary_and_the_gate_alone(self) -> None:
        self.event_name = "push"
        result = self.run_action(plan="update.json")
        self.assert_verdict(result, "fail")
        self.assertIn("aws_wafv2_web_acl.main", result.summary)
        self.assertEqual(self.github.requests, [])


class FailingClosed(ActionTest):
    def assert_error_replaces_a_pass(self, message: str, **inputs: str) -> None:
        self.assert_verdict(
            self.run_action(plan="empty.json", comment_key="stack", setwise=str(SETWISE)), "pass"
        )
        self.assertIn("No real changes.", self.only_comment())
        result = self.run_action(
            **{"plan": "empty.json", "fail_on": "never", "comment_key": "stack", **inputs}
        )
        self.assert_verdict(result, "error")
        for text in (result.log, result.summary, self.only_comment()):
            self.assertIn("could not be checked", text)
            self.assertIn(message, text)
            self.assertNotIn("No real changes.", text)

    def test_bad_inputs(self) -> None:
        for message, inputs in [
            ("`plan` is empty", {"plan": " \n"}),
            ("`fail-on` is empty", {"fail_on": ""}),
            ("invalid value 'deletes'", {"fail_on": "deletes"}),
            ("`comment` must be", {"comment": "perhaps"}),
            ("names no directory", {"working_directory": "absent"}),
            ("absent.toml", {"config": str(self.temp / "absent.toml")}),
        ]:
            with self.subTest(inputs):
                self.assert_error_replaces_a_pass(message, **inputs)

    def test_plans_that_cannot_be_read(self) -> None:
        self.write("blank.json", "")
        self.write("cut.json", plan_that_sets(["new"])[:-20])
        (self.workspace / "nothing").mkdir()
        for name in ("absent.out", "blank.json", "cut.json", "nothing"):
            with self.subTest(name):
                self.assert_error_replaces_a_pass(name, plan=f"empty.json\n{name}")

    def test_an_errored_plan(self) -> None:
        self.write("errored.json", json.dumps({**json.loads(plan_that_sets(["new"])), "errored": True}))
        self.assert_error_replaces_a_pass("The plan errored", plan="errored.json")
        self.assertIn("example_note.n0", self.only_comment())

    def test_no_binary(self) -> None:
        (self.bin / "setwise").unlink()
        self.assert_error_replaces_a_pass("install the wheel file")

    def test_a_binary_that_gives_no_verdict(self) -> None:
        for script, message in [
            ("exit 0", "status 0"),
            ("exit 1", "status 1"),
            ("echo part; exit 101", "status 101"),
        ]:
            with self.subTest(script):
                self.assert_error_replaces_a_pass(message, setwise=self.script(script))

    def test_a_binary_that_cannot_start(self) -> None:
        binary = self.write("broken", "not a program")
        binary.chmod(0o755)
        self.assert_error_replaces_a_pass("could not be started", setwise=str(binary))

    def test_two_runs_that_disagree(self) -> None:
        script = self.script("[ -e ran ] && { echo short; exit 1; }; : > ran; printf '%70000s' long")
        self.assert_error_replaces_a_pass("did not agree", setwise=script)


class Rules(ActionTest):
    def test_a_file_that_the_pull_request_brings_is_not_read(self) -> None:
        self.write("setwise.toml", '[[ignore]]\ntype = "aws_wafv2_web_acl"\npath = "rule"\n')
        self.assert_verdict(self.run_action(plan="update.json"), "fail")
        self.assertIn("limit: 1000 → 200", self.only_comment())

    def test_files_outside_the_workspace_count(self) -> None:
        files = [self.write(self.temp / "a.toml", ""), self.write(self.temp / "b.toml", ALLOW_DELETION)]
        result = self.run_action(plan="delete.json", fail_on="delete", config="\n".join(map(str, files)))
        self.assert_verdict(result, "pass")
        self.assertIn("Routine", result.summary)

    def test_a_file_that_a_pull_request_controls_is_refused(self) -> None:
        inside = self.write("setwise.toml", ALLOW_DELETION)
        self.write(self.temp / "setwise.toml", ALLOW_DELETION)
        (self.workspace / "outward").symlink_to(self.temp)
        (self.temp / "inward.toml").symlink_to(inside)
        for event, config in [
            ("pull_request", "setwise.toml"),
            ("pull_request", str(inside)),
            ("pull_request", "outward/setwise.toml"),
            ("pull_request", str(self.temp / "inward.toml")),
            ("pull_request_target", "setwise.toml"),
            ("merge_group", "setwise.toml"),
        ]:
            with self.subTest(event=event, config=config):
                self.event_name = event
                result = self.run_action(plan="delete.json", fail_on="delete", config=config)
                self.assert_verdict(result, "error")
                self.assertIn("is in the workspace", result.summary)

    def test_a_push_may_name_a_file_in_the_workspace(self) -> None:
        self.event_name = "push"
        self.write("setwise.toml", ALLOW_DELETION)
        self.assert_verdict(
            self.run_action(plan="delete.json", fail_on="delete", config="setwise.toml"), "pass"
        )


class UntrustedText(ActionTest):
    def test_a_secret_of_the_plan_is_printed_nowhere(self) -> None:
        case = CASES / "ssm-parameter-secret"
        result = self.run_action(plan=str(case / "plan.json"))
        self.assertIn("aws_ssm_parameter", self.only_comment())
        for secret in json.loads((case / "case.json").read_bytes())["hidden"]:
            self.assertNotIn(secret, f"{result} {self.only_comment()}")

    def test_the_token_is_masked_in_a_plan_and_in_an_error(self) -> None:
        self.write("token.json", plan_that_sets([TOKEN]))
        for plan in ("token.json", f"absent-{TOKEN}"):
            with self.subTest(plan):
                self.run_action(plan=plan)
                self.assertIn("***", self.only_comment())

    def test_setwise_is_not_given_the_token(self) -> None:
        self.run_action(plan="empty.json", setwise=self.script("export -p > environment"))
        environment = (self.workspace / "environment").read_text(encoding="utf-8")
        self.assertIn("GITHUB_WORKSPACE", environment)
        self.assertNotIn(TOKEN, environment)

    def test_an_input_is_neither_an_option_nor_shell_code(self) -> None:
        for name in ("--show-sensitive", "$(: > made)"):
            with self.subTest(name):
                result = self.run_action(plan=f"{name}\nempty.json")
                self.assert_verdict(result, "error")
                self.assertIn(f"{name}: No such file", result.summary)
        self.assertFalse((self.workspace / "made").exists())

    def test_no_text_becomes_a_workflow_command(self) -> None:
        text = "x\n::notice::one\r::notice::two %0A"
        self.write("commands.json", plan_that_sets([text]))
        self.write(f"plans/{text}.json", "{")
        talker = self.script(f"printf '%s' '{text}' >&2; exit 2")
        for inputs in (
            {"plan": "commands.json"},
            {"plan": "plans"},
            {"plan": "empty.json", "setwise": talker},
        ):
            with self.subTest(inputs):
                result = self.run_action(**inputs)
                self.assertIn("::notice::one", result.summary)
                for line in result.log.splitlines():
                    self.assertRegex(line, "^::(error|warning) title=setwise::")
        self.assertIn("::notice::two %250A", result.log)

    def test_a_message_cannot_leave_its_code_block(self) -> None:
        result = self.run_action(plan="empty.json", setwise=self.script("echo '```' >&2; exit 2"))
        self.assertIn("````text\n```\n````", result.summary)


class Sizes(ActionTest):
    def test_a_large_report_fits_the_summary_and_the_comment(self) -> None:
        self.write("large.json", plan_that_sets([f"{index} {'ü' * 60}" for index in range(6000)]))
        result = self.run_action(plan="large.json\ndelete.json", fail_on="delete")
        self.assert_verdict(result, "fail")
        self.assertTrue(65_536 < len(result.summary.encode()) <= 1024 * 1024)
        self.assertLessEqual(len(self.only_comment().encode()), 65_536)
        self.assertIn("aws_security_group.deleted", self.only_comment())

    def test_the_longest_frame_fits_around_the_longest_report(self) -> None:
        # Backticks are the worst case, since the fences around them grow too.
        ticks = "`" * 2000
        script = self.script(f"""printf "%${{3#--max-size=}}s" report; echo '{ticks}' >&2""")
        result = self.run_action(
            plan="empty.json", setwise=script, comment_key=ticks[:150], fail_on=ticks[:141]
        )
        self.assertTrue(1_040_000 < len(result.summary.encode()) <= 1024 * 1024)
        self.assertTrue(60_000 < len(self.only_comment().encode()) <= 65_536)

    def test_an_error_after_many_warnings_is_kept(self) -> None:
        self.run_action(plan="empty.json", setwise=self.script("printf 'first%90000s' last >&2; exit 2"))
        self.assertRegex(self.only_comment(), r"first +\[…\] +last")
