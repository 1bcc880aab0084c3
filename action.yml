name: setwise
description: Shows what a Terraform, OpenTofu or Pulumi plan really changes, comments on the pull request, and gates.

inputs:
  plan:
    description: Plans, previews or directories of them, one on each line.
    required: true
  fail-on:
    description: What fails the step. One or more of change, delete, replace, remove and drift, or never.
    default: change
  config:
    description: >-
      The setwise.toml files to trust, one on each line. No other is read.
      On a pull request they must lie outside the workspace.
    default: ""
  working-directory:
    description: The directory in which the paths of plan and config start.
    default: .
  comment:
    description: Whether to keep a comment on the pull request, true or false.
    default: "true"
  comment-key:
    description: Tells apart the comments of several jobs on one pull request. The default is the working directory.
    default: ""
  token:
    description: The token that writes the comment. It needs write access to pull requests.
    default: ${{ github.token }}
  setwise:
    description: The setwise binary, as a name on PATH or as a path from the workspace.
    default: setwise

outputs:
  verdict:
    description: One of pass, fail and error. The step succeeds only with pass.
    value: ${{ steps.setwise.outputs.verdict }}
  report:
    description: The path of a file that has the Markdown of the job summary.
    value: ${{ steps.setwise.outputs.report }}
  comment-url:
    description: The address of the comment, or nothing if none was written.
    value: ${{ steps.setwise.outputs.comment-url }}

runs:
  using: composite
  steps:
    - id: setwise
      shell: bash
      # With -E, a PYTHONPATH that the job has set cannot put the pull request's files in place of a module.
      run: python3 -E "$GITHUB_ACTION_PATH/action/main.py"
      # An input that stood in the line above would be run as shell code, so they all go through the environment.
      env:
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_SETWISE: ${{ inputs.setwise }}
