name: Terrata
description: Explain a failed Terraform or OpenTofu run, or check a change of provider versions for known bugs
branding:
  icon: life-buoy
  color: orange

inputs:
  mode:
    description: "`explain` a log, `audit` a change, or only `install` terrata [default: explain if there is a log, else audit]"
    required: false
  log:
    description: The file with the output of the failed run
    required: false
  directory:
    description: The folder in which the run was made, or under which the roots are audited
    default: .
  base-ref:
    description: "The revision that an audit compares with [default: the pull request's base, or the commit before the push]"
    required: false
  strict:
    description: Whether an audit also fails when something could not be checked
    default: "true"
  comment:
    description: Whether a pull request gets a comment, which later runs update
    default: "true"
  comment-key:
    description: "Runs with the same key share a comment [default: the mode and the directory]"
    required: false
  github-token:
    description: For the comment, and nothing else
    default: ${{ github.token }}
  server:
    description: "The URL of your team's Terrata [default: TERRATA_SERVER, or else the bundled data]"
    required: false
  server-token:
    description: A reader's token for that server
    required: false
  binary:
    description: The path of a terrata to use, in place of a download
    required: false
  repository:
    description: "OWNER/REPO of the releases [default: this action's repository]"
    required: false
  version:
    description: "The release to download, such as v0.1.0 [default: this action's version]"
    required: false
  sha256:
    description: "The archive's checksum [default: the one in the release's SHA256SUMS]"
    required: false

outputs:
  result:
    description: "Of explain: known, not-known or no-error. Of audit: clean, affected or incomplete. Of either: failed"
    value: ${{ steps.report.outputs.result }}
  rerun:
    description: "Whether the run may be made again: safe, check-first or unsafe. Empty without an error"
    value: ${{ steps.report.outputs.rerun }}
  json:
    description: The path of the whole answer or report
    value: ${{ steps.report.outputs.json }}

# Inputs reach the scripts as variables only, so none is ever read as code.
runs:
  using: composite
  steps:
    - id: install
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install"'
      env:
        BINARY: ${{ inputs.binary }}
        REPOSITORY: ${{ inputs.repository || github.action_repository }}
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
    - id: report
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/report"'
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        MODE: ${{ inputs.mode }}
        LOG: ${{ inputs.log }}
        DIRECTORY: ${{ inputs.directory }}
        BASE_REF: ${{ inputs.base-ref }}
        STRICT: ${{ inputs.strict }}
        COMMENT: ${{ inputs.comment }}
        COMMENT_KEY: ${{ inputs.comment-key }}
        COMMENT_TOKEN: ${{ inputs.github-token }}
        SERVER: ${{ inputs.server }}
        SERVER_TOKEN: ${{ inputs.server-token }}
