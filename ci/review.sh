#!/usr/bin/env bash
# Renews the standing review of BRANCH, under a cap. publish.sh must follow, however this ends.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=ci/writer.sh
source "$SCRIPTS/writer.sh"

cd "$(git rev-parse --show-toplevel)"

if [ -z "$MAX_COST$MAX_TOKENS$QUALITY_MAX_COST$QUALITY_MAX_TOKENS" ]; then
  fail "The writer spends without asking, so it needs a cap. Set max-cost or max-tokens."
fi
# An earlier step may have added the ledger files of checks.
changed="$(git status --porcelain --untracked-files=normal -- ':(exclude).quality/usage')"
if [ -n "$changed" ]; then
  echo "$changed"
  fail "The checkout differs from its commit, so the review would be of code that nobody has. Give the writer a job of its own."
fi

# The job may have waited for another writer, so the commit that started it may be old.
check_out_latest

# Nothing is paid for that could not be kept.
if git check-ignore --no-index .quality/reviews/files/any.json .quality/usage/any.jsonl; then
  fail "Git ignores the files above, so the review could not be committed. Take .quality out of .gitignore."
fi
if ! may_push; then
  fail "This job may not push. On GitHub it needs 'contents: write'; on GitLab, QUALITY_PUSH_TOKEN."
fi

echo > "$RESULTS/review.txt"
echo killed > "$RESULTS/ending"
code=0
spend review "--kind=$KIND" "--level=$LEVEL" > "$RESULTS/review.txt" || code=$?
echo "$code" > "$RESULTS/ending"
cat "$RESULTS/review.txt"
exit "$code"
