#!/usr/bin/env bash
# Checks the reviews that a branch has committed. It calls no model, unless JUDGE is true.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=ci/sarif.sh
source "$SCRIPTS/sarif.sh"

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
reviewed="$(git rev-list -1 --full-history --end-of-options HEAD ${base:+"$base"} \
  -- ':(top,glob)**/.quality/reviews/**' 2> /dev/null || echo unknown)"
if [ -z "$reviewed" ]; then ALLOW_UNREVIEWED=true; fi

diff=(diff --no-write ${base:+"--base=$base"} ${FAIL_ON_SEVERITY:+"--fail-on=$FAIL_ON_SEVERITY"})
if [ "$JUDGE" = true ]; then
  diff+=(--yes ${MAX_COST:+"--max-cost=$MAX_COST"} ${MAX_TOKENS:+"--max-tokens=$MAX_TOKENS"})
else
  diff+=(--no-agent)
fi
if [ "$FAIL_ON_REGRESSION" = true ]; then diff+=(--fail-on-regression); fi
if [ "$ALLOW_UNREVIEWED" = true ]; then diff+=(--allow-unreviewed); fi
if [ "$ALLOW_LOST_AUTHENTICATION" = true ]; then diff+=(--allow-lost-authentication); fi

# Every check runs, and the first failure decides the exit code.
code=0
failed() { [ "$code" != 0 ] || code="$1"; }
"$QUALITY" status ${FAIL_ON:+"--fail-on=$FAIL_ON"} || failed $?
"$QUALITY" "${diff[@]}" 2>&1 | tee "$RESULTS/diff.txt" || failed $?
"$QUALITY" report --format markdown | add_to_summary || failed $?
add_log_to_summary "This change" "$RESULTS/diff.txt"
{ "$QUALITY" report --format sarif --output "$RESULTS/full.sarif" && offer_sarif; } || failed $?

if [ -z "$reviewed" ]; then
  warn "No code was checked by a reviewer: this repository has no review yet. Run 'quality review' and commit the sidecars."
else
  warn_of_incomplete_sarif
fi
exit "$code"
