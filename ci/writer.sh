# shellcheck shell=bash
# The writer's work with git. It reviews BRANCH, and pushes to PUSH_TO if that is set, or else to BRANCH.

export GIT_AUTHOR_NAME="${GIT_AUTHOR_NAME:-Quality Studio}"
export GIT_AUTHOR_EMAIL="${GIT_AUTHOR_EMAIL:-quality-studio@noreply.invalid}"
export GIT_COMMITTER_NAME="${GIT_COMMITTER_NAME:-$GIT_AUTHOR_NAME}"
export GIT_COMMITTER_EMAIL="${GIT_COMMITTER_EMAIL:-$GIT_AUTHOR_EMAIL}"

TITLE="Renew the standing review" # gitlab.yml knows the writer's commits by it
# All that a review writes: its folders, and the line that keeps them out of a Python package.
OWN_FOLDERS='**/.quality/**'
MANIFESTS=('**/pyproject.toml' '**/hatch.toml' '**/MANIFEST.in')

if [ "$PUSH_TO" = "$BRANCH" ]; then PUSH_TO=""; fi
TARGET="${PUSH_TO:-$BRANCH}"

commit() {
  if git diff --cached --quiet; then return; fi
  local message=(-m "$TITLE")
  # A push with a personal token would start the writer again, with a new cap. A pull request does need its checks.
  if on_github && [ -z "$PUSH_TO" ]; then message+=(-m "[skip ci]"); fi
  git commit --quiet "${message[@]}"
}

# Commits the changes of a commit on top of HEAD. A file that conflicts stays whole as HEAD has it, since a blend of two
# reviews would be neither. The ledger never conflicts: git keeps the lines of both sides.
replay() {
  if ! git -c merge.directoryRenames=true cherry-pick --no-commit "$1" > "$RESULTS/replay.txt" 2>&1; then
    git diff --name-only -z --diff-filter=U > "$RESULTS/conflicts"
    [ -s "$RESULTS/conflicts" ] || fail "The review cannot be put on top of $BRANCH: $(tr '\n' ' ' < "$RESULTS/replay.txt")"
    git --literal-pathspecs reset --quiet --pathspec-from-file="$RESULTS/conflicts" --pathspec-file-nul HEAD
    note "Both $BRANCH and the review changed some files. They stay as $BRANCH has them; the next run renews any that are stale."
  fi
  commit
  git reset --quiet --hard
}

# Checks out the latest commit of BRANCH, and on top of it the review that still waits in PUSH_TO, so that this is not
# paid for again. Sets $waiting to the commit of PUSH_TO, if there is one.
check_out_latest() {
  waiting=""
  if [ -n "$PUSH_TO" ] && [ -n "$(git ls-remote origin "refs/heads/$PUSH_TO")" ]; then
    fetch_branches "$BRANCH" "$PUSH_TO"
    waiting="$(git rev-parse "refs/remotes/origin/$PUSH_TO")"
  else
    fetch_branches "$BRANCH"
  fi
  git checkout --quiet --force --detach "refs/remotes/origin/$BRANCH"
  if [ -z "$waiting" ]; then return; fi

  local fork
  fork="$(git merge-base HEAD "$waiting" || true)"
  if [ -z "$fork" ] || ! git diff --quiet "$fork" "$waiting" -- ":(top,glob,exclude)$OWN_FOLDERS" "${MANIFESTS[@]/#/:(top,glob,exclude)}"; then
    fail "$PUSH_TO holds other work than reviews, and the writer would overwrite it. Give the writer a branch of its own."
  fi
  replay "$(git commit-tree -p "$fork" -m "$TITLE" "$waiting^{tree}")"
}

# BRANCH is never forced. PUSH_TO is, unless somebody has moved it since `check_out_latest`.
push() {
  git push --quiet ${PUSH_TO:+"--force-with-lease=refs/heads/$PUSH_TO:$waiting"} "${PUSH_URL:-origin}" "HEAD:refs/heads/$TARGET"
}

# Asks only whether this job has the right. A forge tells of a protected branch no sooner than a real push.
may_push() {
  git push --quiet --dry-run "${PUSH_URL:-origin}" HEAD:refs/heads/quality-studio-trial
}
