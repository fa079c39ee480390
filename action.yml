name: Quality Studio
description: Checks that the committed reviews hold and that a change is no regression. Needs no key.

inputs:
  fail-on:
    description: The states of a file that fail the job, with commas. Empty turns this gate off.
    default: stale,policyDrift,invalid
  fail-on-regression:
    description: >-
      Whether a new high or critical finding, a worse sensor verdict, a route that lost its authentication or changed
      code with no fresh review fails the job.
    default: "true"
  fail-on-severity:
    description: The least severity of a new finding that fails that gate, in place of high. It turns the gate on.
    default: ""
  allow-unreviewed:
    description: Whether changed code with no fresh review passes that gate.
    default: "false"
  allow-lost-authentication:
    description: Whether a route that lost its authentication passes that gate.
    default: "false"
  base:
    description: The revision to compare with. By default the base of the pull request, merge group or push.
    default: ""
  judge:
    description: Whether an agent also judges the change. This is consent to send the diff and to spend.
    default: "false"
  path:
    description: The folder that holds the checkout.
    default: .

outputs:
  sarif-file:
    description: >-
      The findings as SARIF for code scanning, in a file outside the checkout. It leaves out a kind whose report is
      incomplete, which code scanning would refuse, and is empty if no kind is left. It is set even when a gate fails.
    value: ${{ steps.check.outputs.sarif-file }}
  full-sarif-file:
    description: The findings of every kind as SARIF, complete or not.
    value: ${{ steps.check.outputs.full-sarif-file }}

runs:
  using: composite
  steps:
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
        QUALITY_WITHOUT_UI: "1"
      run: |
        folder="$RUNNER_TEMP/quality-studio"
        "$PYTHON" -m venv "$folder"
        programs="$folder/bin"
        [ -d "$programs" ] || programs="$folder/Scripts"
        "$programs/python" -m pip install --quiet --disable-pip-version-check --constraint constraints.txt .
        echo "quality=$programs/quality" >> "$GITHUB_OUTPUT"

    - id: check
      name: Check the reviews
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        QUALITY: ${{ steps.install.outputs.quality }}
        FAIL_ON: ${{ inputs.fail-on }}
        FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        FAIL_ON_SEVERITY: ${{ inputs.fail-on-severity }}
        ALLOW_UNREVIEWED: ${{ inputs.allow-unreviewed }}
        ALLOW_LOST_AUTHENTICATION: ${{ inputs.allow-lost-authentication }}
        BASE: ${{ inputs.base }}
        JUDGE: ${{ inputs.judge }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE_PUSH: ${{ github.event.before }}
      run: |
        for switch in "$FAIL_ON_REGRESSION" "$ALLOW_UNREVIEWED" "$ALLOW_LOST_AUTHENTICATION" "$JUDGE"; do
          if [ "$switch" != true ] && [ "$switch" != false ]; then
            echo "::error::fail-on-regression, allow-unreviewed, allow-lost-authentication and judge must be true or false."
            exit 2
          fi
        done

        base="${BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}"
        base="${base:-$MERGE_GROUP_BASE}"
        # The first push of a branch names forty zeros.
        if [ -z "$base" ] && [[ "$BEFORE_PUSH" =~ [1-9a-f] ]]; then
          base="$BEFORE_PUSH"
          # No branch holds what a forced push replaced, so even a full clone lacks it.
          if [ "$(git rev-parse --is-shallow-repository)" = false ] && ! git cat-file -e "$base" 2> /dev/null; then
            base=""
          fi
        fi

        # Until its first review is committed, a repository has nothing to keep fresh. Deleted reviews stay in its history.
        warnings=()
        reviewed="$(git rev-list -1 --full-history --end-of-options HEAD ${base:+"$base"} \
          -- ':(top,glob)**/.quality/reviews/**' 2> /dev/null || echo unknown)"
        if [ -z "$reviewed" ]; then
          ALLOW_UNREVIEWED=true
          warnings+=("No code was checked by a reviewer: this repository has no review yet. Run 'quality review' and commit the sidecars.")
        fi

        diff=(diff --no-write ${base:+"--base=$base"} ${FAIL_ON_SEVERITY:+"--fail-on=$FAIL_ON_SEVERITY"})
        if [ "$JUDGE" = true ]; then diff+=(--yes); else diff+=(--no-agent); fi
        if [ "$FAIL_ON_REGRESSION" = true ]; then diff+=(--fail-on-regression); fi
        if [ "$ALLOW_UNREVIEWED" = true ]; then diff+=(--allow-unreviewed); fi
        if [ "$ALLOW_LOST_AUTHENTICATION" = true ]; then diff+=(--allow-lost-authentication); fi

        # Text from the repository must not be taken for commands to the runner.
        token="$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
        echo "::stop-commands::$token"
        finish() {
          echo "::$token::"
          for warning in "${warnings[@]}"; do
            echo "::warning title=Quality Studio::$warning"
            printf '\n**Warning:** %s\n' "$warning" >> "$GITHUB_STEP_SUMMARY"
          done
        }
        trap finish EXIT

        # Writes the complete runs of one SARIF file to another, if there are any, and prints the kinds of the rest.
        keep_complete_runs='
        import json, pathlib, sys
        log = json.loads(pathlib.Path(sys.argv[1]).read_bytes())
        complete = []
        left_out = []
        for run in log["runs"]:
            if run["invocations"][0]["executionSuccessful"]:
                complete.append(run)
            else:
                left_out.append(run["automationDetails"]["id"].split("/")[1])
        if complete:
            pathlib.Path(sys.argv[2]).write_text(json.dumps(log | {"runs": complete}))
        print(", ".join(left_out), end="")
        '

        # Every check runs, and the first failure decides the exit code.
        code=0
        failed() { [ "$code" != 0 ] || code="$1"; }
        results="$(mktemp -d "$RUNNER_TEMP/quality-results.XXXXXX")"
        "$QUALITY" status ${FAIL_ON:+"--fail-on=$FAIL_ON"} || failed $?
        "$QUALITY" "${diff[@]}" 2>&1 | tee "$results/diff.txt" || failed $?
        "$QUALITY" report --format markdown >> "$GITHUB_STEP_SUMMARY" || failed $?
        {
          printf '\n## This change\n\n'
          sed -n -e '1,200s/^/    /p' -e '201s/.*/    The log has the rest./p' "$results/diff.txt"
        } >> "$GITHUB_STEP_SUMMARY"
        if "$QUALITY" report --format sarif --output "$results/full.sarif"; then
          echo "full-sarif-file=$results/full.sarif" >> "$GITHUB_OUTPUT"
          # -I keeps the checkout off the import path.
          incomplete="$("${QUALITY%/*}/python" -I -c "$keep_complete_runs" "$results/full.sarif" "$results/quality.sarif")" || failed $?
          if [ -f "$results/quality.sarif" ]; then
            echo "sarif-file=$results/quality.sarif" >> "$GITHUB_OUTPUT"
          fi
          if [ -n "$incomplete" ] && [ -n "$reviewed" ]; then
            warnings+=("Left out of the SARIF for code scanning as incomplete: $incomplete. The job summary has the findings, and says what was not checked.")
          fi
        else
          failed $?
        fi
        exit "$code"
