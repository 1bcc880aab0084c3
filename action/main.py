"""The action: judges the plans, writes the job summary, keeps the comment, and exits with the verdict."""

from __future__ import annotations

import sys

import comment
import gate
import page
import runner
from api import Api, ApiError, TokenRefused
from gate import Outcome, Verdict
from inputs import Inputs


def main() -> int:
    inputs = Inputs.from_environment()
    job = runner.Job.from_environment()
    pull_request = None if inputs.comment == "false" else job.pull_request

    outcome = brief = gate.judge(inputs, job, page.REPORT_IN_SUMMARY)
    if pull_request and len(outcome.report.encode()) > page.REPORT_IN_COMMENT:
        # Only setwise knows what a report can best do without, so it writes the shorter one too.
        brief = gate.judge(inputs, job, page.REPORT_IN_COMMENT)
        if brief.verdict is not outcome.verdict:
            outcome = brief = Outcome.error("Two runs of setwise on the same plans did not agree.")

    # The verdict is published before the API is called, so that nothing which happens there can hide it.
    summary = page.write(outcome, inputs, job)
    log_outcome(outcome, inputs)
    runner.add_summary(summary)
    runner.set_output("verdict", outcome.verdict.value)
    runner.set_output("report", runner.save_report(summary))

    if pull_request:
        post(page.write(brief, inputs, job), inputs, job.api_url, pull_request)
    return outcome.verdict.exit_status


def log_outcome(outcome: Outcome, inputs: Inputs) -> None:
    if outcome.verdict is Verdict.ERROR:
        runner.log("error", f"The plan could not be checked, so the gate fails.\n{outcome.messages}")
        return
    if outcome.messages:
        runner.log("warning", outcome.messages)
    if outcome.verdict is Verdict.FAIL:
        runner.log("error", f"The gate fails (fail-on: {inputs.fail_on}). The job summary has the report.")
    else:
        print("The gate passes. The job summary has the report.")


def post(text: str, inputs: Inputs, api_url: str, pull_request: runner.PullRequest) -> None:
    """Writes the comment. A failure is only a warning, since the verdict is about the plan."""
    consequence = (
        "The verdict stands, and the job summary has the report. An earlier comment may be out of date."
    )
    try:
        url = comment.keep_up_to_date(Api(api_url, inputs.token), pull_request, inputs.comment_key, text)
    except TokenRefused as error:
        runner.log(
            "warning",
            f"No comment was written: {error}. The token needs the permission `pull-requests: write`, "
            f"which the default one lacks on a pull request from a fork. {consequence}",
        )
    except ApiError as error:
        runner.log("warning", f"No comment was written: {error}. {consequence}")
    else:
        runner.set_output("comment-url", url)


if __name__ == "__main__":
    sys.exit(main())
