name: Quality Studio
description: Reviews what a pull request changes, renews the standing review, or checks the reviews that are committed.

inputs:
  command:
    description: >-
      `check` reviews what a pull request changes and commits nothing. `review` renews the standing review, and commits
      and pushes it. Either is consent to send code and to spend. `status` reads the committed reviews and needs no key.
    default: status
  kind:
    description: For check and review, the kind of review.
    default: code
  level:
    description: For review, the level of the units.
    default: file
  max-cost:
    description: The cap in US dollars. review needs this or max-tokens.
    default: ""
  max-tokens:
    description: The cap in tokens.
    default: ""
  push-to:
    description: For review, a branch of the writer's own, to push to in place of the branch that it reviews.
    default: ""
  cache:
    description: For check, whether the answers are kept for the next run on the same pull request. A fork's never are.
    default: "true"
  fail-on:
    description: For status, the states of a file that fail the job, with commas. Empty turns this gate off.
    default: stale,policyDrift,invalid
  fail-on-regression:
    description: >-
      For status, whether a new high or critical finding, a worse sensor verdict, a route that lost its authentication
      or changed code with no fresh review fails the job.
    default: "true"
  fail-on-severity:
    description: The least severity of a new finding that fails the job, in place of high. It turns the gate on.
    default: ""
  allow-unreviewed:
    description: For status, whether changed code with no fresh review passes. For check, only code that cannot be read.
    default: "false"
  allow-lost-authentication:
    description: Whether a route that lost its authentication passes.
    default: "false"
  base:
    description: The revision to compare with. By default the base of the pull request, merge group or push.
    default: ""
  judge:
    description: For status, whether an agent also judges the change. This is consent to send the diff and to spend.
    default: "false"
  path:
    description: The folder that holds the checkout.
    default: .

outputs:
  verdict:
    description: Of check. It is passed, failed or not-checked.
    value: ${{ steps.check.outputs.verdict }}
  sarif-file:
    description: >-
      The findings as SARIF for code scanning, in a file outside the checkout. It leaves out a kind whose report is
      incomplete, which code scanning would refuse, and is empty if no kind is left. It is set even when a gate fails.
    value: ${{ steps.status.outputs.sarif-file || steps.check.outputs.sarif-file || steps.report.outputs.sarif-file }}
  full-sarif-file:
    description: The findings of every kind as SARIF, complete or not.
    value: ${{ steps.status.outputs.full-sarif-file || steps.check.outputs.full-sarif-file || steps.report.outputs.full-sarif-file }}
  rdjson-file:
    description: The findings of check, for reviewdog.
    value: ${{ steps.check.outputs.rdjson-file }}
  markdown-file:
    description: The result of check as Markdown.
    value: ${{ steps.check.outputs.markdown-file }}
  json-file:
    description: The result of check as JSON.
    value: ${{ steps.check.outputs.json-file }}
  commit:
    description: The commit that review pushed. It is empty if there was nothing to commit.
    value: ${{ steps.publish.outputs.commit }}

# `exec` lets the signal of a cancel reach the script.
runs:
  using: composite
  steps:
    - id: start
      name: Read the inputs
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        FAIL_ON: ${{ inputs.fail-on }}
        FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        ALLOW_UNREVIEWED: ${{ inputs.allow-unreviewed }}
        ALLOW_LOST_AUTHENTICATION: ${{ inputs.allow-lost-authentication }}
        JUDGE: ${{ inputs.judge }}
        CACHE: ${{ inputs.cache }}
        BASE: ${{ inputs.base }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/github.sh"

    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false

    - id: install
      name: Install Quality Studio
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        quality="$(bash ci/install.sh "$PYTHON" "$RUNNER_TEMP/quality-studio")"
        echo "quality=$quality" >> "$GITHUB_OUTPUT"

    - id: status
      name: Check the committed reviews
      if: inputs.command == 'status'
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        QUALITY: ${{ steps.install.outputs.quality }}
        RESULTS: ${{ steps.start.outputs.results }}
        FAIL_ON: ${{ inputs.fail-on }}
        FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        FAIL_ON_SEVERITY: ${{ inputs.fail-on-severity }}
        ALLOW_UNREVIEWED: ${{ inputs.allow-unreviewed }}
        ALLOW_LOST_AUTHENTICATION: ${{ inputs.allow-lost-authentication }}
        MAX_COST: ${{ inputs.max-cost }}
        MAX_TOKENS: ${{ inputs.max-tokens }}
        BASE: ${{ inputs.base }}
        JUDGE: ${{ inputs.judge }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE_PUSH: ${{ github.event.before }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/status.sh"

    - id: restore
      name: Restore the answers of this pull request
      if: steps.start.outputs.cached == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/quality-check-${{ inputs.kind }}/repositories
        key: quality-check-${{ inputs.kind }}-${{ github.event.pull_request.number }}-${{ steps.start.outputs.unique }}
        restore-keys: quality-check-${{ inputs.kind }}-${{ github.event.pull_request.number }}-

    - id: check
      name: Check the change
      if: inputs.command == 'check'
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        QUALITY: ${{ steps.install.outputs.quality }}
        RESULTS: ${{ steps.start.outputs.results }}
        QUALITY_CACHE_DIR: ${{ runner.temp }}/quality-check-${{ inputs.kind }}
        BASE: ${{ steps.start.outputs.base }}
        KIND: ${{ inputs.kind }}
        FAIL_ON_SEVERITY: ${{ inputs.fail-on-severity }}
        ALLOW_UNREVIEWED: ${{ inputs.allow-unreviewed }}
        ALLOW_LOST_AUTHENTICATION: ${{ inputs.allow-lost-authentication }}
        MAX_COST: ${{ inputs.max-cost }}
        MAX_TOKENS: ${{ inputs.max-tokens }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/check.sh"

    - id: ledger
      name: Collect the ledger lines
      if: always() && inputs.command == 'check' && steps.install.outputs.quality
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        QUALITY: ${{ steps.install.outputs.quality }}
        RESULTS: ${{ steps.start.outputs.results }}
        QUALITY_CACHE_DIR: ${{ runner.temp }}/quality-check-${{ inputs.kind }}
      run: exec "${QUALITY%/*}/python" -I "$GITHUB_ACTION_PATH/ci/check_ledger.py" "$RESULTS/ledger"

    - id: save
      name: Keep the answers
      if: always() && steps.ledger.outcome == 'success' && steps.start.outputs.cached == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/quality-check-${{ inputs.kind }}/repositories
        key: quality-check-${{ inputs.kind }}-${{ github.event.pull_request.number }}-${{ steps.start.outputs.unique }}

    - id: upload-ledger
      name: Keep the ledger lines
      if: always() && steps.ledger.outcome == 'success'
      uses: actions/upload-artifact@v6
      continue-on-error: true # a full store of artifacts is no verdict on the change
      with:
        name: quality-ledger-${{ steps.start.outputs.unique }}
        path: ${{ steps.start.outputs.results }}/ledger
        if-no-files-found: ignore

    - id: review
      name: Renew the standing review
      if: inputs.command == 'review'
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        QUALITY: ${{ steps.install.outputs.quality }}
        RESULTS: ${{ steps.start.outputs.results }}
        QUALITY_CACHE_DIR: ${{ steps.start.outputs.results }}/cache
        BRANCH: ${{ github.ref_name }}
        PUSH_TO: ${{ inputs.push-to }}
        KIND: ${{ inputs.kind }}
        LEVEL: ${{ inputs.level }}
        MAX_COST: ${{ inputs.max-cost }}
        MAX_TOKENS: ${{ inputs.max-tokens }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/review.sh"

    - id: publish
      name: Commit and push it
      if: always() && inputs.command == 'review' && steps.install.outputs.quality
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        QUALITY: ${{ steps.install.outputs.quality }}
        RESULTS: ${{ steps.start.outputs.results }}
        QUALITY_CACHE_DIR: ${{ steps.start.outputs.results }}/cache
        BRANCH: ${{ github.ref_name }}
        PUSH_TO: ${{ inputs.push-to }}
      run: exec bash "$GITHUB_ACTION_PATH/ci/publish.sh"

    - id: upload-review
      name: Keep a review that could not be pushed
      if: always() && steps.publish.outcome == 'failure'
      uses: actions/upload-artifact@v6
      with:
        name: quality-review-${{ steps.start.outputs.unique }}
        path: ${{ steps.start.outputs.results }}/review.patch
        if-no-files-found: ignore

    - id: report
      name: Report the standing review
      if: ${{ !cancelled() && (steps.review.outcome == 'success' || steps.publish.outputs.commit) }}
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        QUALITY: ${{ steps.install.outputs.quality }}
        RESULTS: ${{ steps.start.outputs.results }}
        QUALITY_CACHE_DIR: ${{ steps.start.outputs.results }}/cache
      run: exec bash "$GITHUB_ACTION_PATH/ci/report.sh"
