#!/usr/bin/env bash
# The Action's first step: refuses inputs and events that do not fit the command, and makes the folder for the results.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

for switch in "$FAIL_ON_REGRESSION" "$ALLOW_UNREVIEWED" "$ALLOW_LOST_AUTHENTICATION" "$JUDGE" "$CACHE"; do
  if [ "$switch" != true ] && [ "$switch" != false ]; then
    fail "fail-on-regression, allow-unreviewed, allow-lost-authentication, judge and cache must be true or false."
  fi
done

refuse_inputs_of_status() {
  if [ "$FAIL_ON" != stale,policyDrift,invalid ] && [ -n "$FAIL_ON" ]; then
    fail "fail-on names states of the standing review, and is only for 'command: status'. A check takes fail-on-severity."
  fi
  if [ "$FAIL_ON_REGRESSION" != true ] || [ "$JUDGE" != false ]; then
    fail "fail-on-regression and judge are only for 'command: status'."
  fi
}

case "$COMMAND" in
  status) ;;
  check)
    refuse_inputs_of_status
    if [ "$GITHUB_EVENT_NAME" = pull_request_target ]; then
      fail "On pull_request_target a check would pass the base, or let any stranger spend your key. Use pull_request."
    fi
    base="${BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}"
    base="${base:-$MERGE_GROUP_BASE}"
    [ -n "$base" ] || fail "This event names no base to check against. Use pull_request or merge_group, or set the input base."
    set_output base "$base"
    # Whoever can write a cache can put answers into it, and a fork's own runs can write its pull request's.
    if [ "$CACHE" = true ] && [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$HEAD_REPOSITORY" = "$GITHUB_REPOSITORY" ]; then
      set_output cached true
    fi
    ;;
  review)
    refuse_inputs_of_status
    if [[ "$GITHUB_REF" != refs/heads/* || "$GITHUB_EVENT_NAME" == pull_request* || "$GITHUB_EVENT_NAME" == merge_group ]]; then
      fail "'command: review' commits to a branch. Run it on push, schedule or workflow_dispatch."
    fi
    ;;
  *) fail "command must be check, review or status." ;;
esac

results="$(mktemp -d "$RUNNER_TEMP/quality-results.XXXXXX")"
set_output results "$results"
set_output unique "$GITHUB_RUN_ID-${results##*.}"
