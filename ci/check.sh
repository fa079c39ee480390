#!/usr/bin/env bash
# Reviews what a pull request changes against BASE, and commits nothing. The cache must be that pull request's own.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=ci/sarif.sh
source "$SCRIPTS/sarif.sh"

if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
  fetch_branches '*' || fail "This clone is shallow, and its history cannot be fetched. Check out with all history."
fi

# Only on a branch does a check know the last one's findings. Without them, any edit to a file could lose one by chance.
branch=refs/heads/quality-studio-check
if ! git symbolic-ref --quiet HEAD > /dev/null; then
  git update-ref "$branch" HEAD
  git symbolic-ref HEAD "$branch"
  trap 'git update-ref --no-deref HEAD HEAD; git update-ref -d "$branch"; allow_commands' EXIT
fi

check=(check "--base=$BASE" "--kind=$KIND" ${FAIL_ON_SEVERITY:+"--fail-on=$FAIL_ON_SEVERITY"})
if [ "$ALLOW_UNREVIEWED" = true ]; then check+=(--allow-unreviewed); fi
if [ "$ALLOW_LOST_AUTHENTICATION" = true ]; then check+=(--allow-lost-authentication); fi
for format in json markdown github gitlab rdjson; do check+=("--save=$format=$RESULTS/check.$format"); done
check+=("--save=sarif=$RESULTS/full.sarif")

code=0
spend "${check[@]}" || code=$?
case "$code" in
  0) set_output verdict passed ;;
  1) set_output verdict failed ;;
  *) set_output verdict not-checked ;;
esac
if [ ! -f "$RESULTS/full.sarif" ]; then
  annotate error Error "The change was not checked. The log has the cause."
  exit "$code"
fi

if on_github; then
  allow_commands
  cat "$RESULTS/check.github"
  stop_commands
  add_to_summary < "$RESULTS/check.markdown"
  set_output json-file "$RESULTS/check.json"
  set_output markdown-file "$RESULTS/check.markdown"
  set_output rdjson-file "$RESULTS/check.rdjson"
  offer_sarif
  warn_of_incomplete_sarif
fi
exit "$code"
