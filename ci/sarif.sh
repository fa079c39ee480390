# shellcheck shell=bash
# Files for GitHub's code scanning.

# Sets the outputs for $RESULTS/full.sarif, and puts the kinds that code scanning would refuse into $incomplete.
offer_sarif() {
  set_output full-sarif-file "$RESULTS/full.sarif"
  incomplete="$(python "$SCRIPTS/complete_runs.py" "$RESULTS/full.sarif" "$RESULTS/quality.sarif")" || return
  if [ -f "$RESULTS/quality.sarif" ]; then set_output sarif-file "$RESULTS/quality.sarif"; fi
}

warn_of_incomplete_sarif() {
  if [ -n "$incomplete" ]; then
    warn "Left out of the SARIF for code scanning as incomplete: $incomplete. The job summary has the findings, and says what was not checked."
  fi
}
