# shellcheck shell=bash
# What the scripts of this folder share. Each runs in the checkout, on GitHub or on GitLab, and is given:
#   QUALITY   the program
#   RESULTS   a folder for the files of this job

set -eo pipefail

# shellcheck disable=SC2034
SCRIPTS="$(dirname "${BASH_SOURCE[0]}")"

on_github() { [ "$GITHUB_ACTIONS" = true ]; }

# No hook of the repository runs.
git() { command git -c core.hooksPath=/dev/null "$@"; }

# The tool's own Python. -I keeps the checkout off the import path.
python() { "${QUALITY%/*}/python" -I "$@"; }

# Text from the repository must not be taken for commands to GitHub's runner.
stop_commands() {
  if on_github; then
    token="$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
    echo "::stop-commands::$token"
  fi
}

allow_commands() {
  if on_github; then echo "::$token::"; fi
}

add_to_summary() {
  if on_github; then cat >> "$GITHUB_STEP_SUMMARY"; else cat > /dev/null; fi
}

# add_log_to_summary HEADING FILE
add_log_to_summary() {
  {
    printf '\n## %s\n\n' "$1"
    sed -n -e '1,200s/^/    /p' -e '201s/.*/    The log has the rest./p' "$2"
  } | add_to_summary
}

set_output() {
  if on_github; then echo "$1=$2" >> "$GITHUB_OUTPUT"; fi
}

# annotate LEVEL LABEL MESSAGE
annotate() {
  if on_github; then
    allow_commands
    echo "::$1 title=Quality Studio::$3"
    stop_commands
  else
    echo "$2: $3"
  fi
  printf '\n**%s:** %s\n' "$2" "$3" | add_to_summary
}

note() { annotate notice Note "$1"; }
warn() { annotate warning Warning "$1"; }

fail() {
  annotate error Error "$1"
  exit 2
}

# Runs the tool under the job's caps, and returns its exit code.
# A runner that cancels a job signals the shell alone. The tool has to hear of it, to keep what it has paid for.
spend() {
  local child code=0
  "$QUALITY" "$@" --yes ${MAX_COST:+"--max-cost=$MAX_COST"} ${MAX_TOKENS:+"--max-tokens=$MAX_TOKENS"} &
  child=$!
  trap 'trap "" INT TERM; kill -TERM "$child" && wait "$child" || true' INT TERM
  wait "$child" || code=$?
  trap - INT TERM
  return "$code"
}

# Fetches these branches of origin, with all their history.
fetch_branches() {
  local branch arguments=(--quiet --no-tags --no-recurse-submodules)
  if [ "$(git rev-parse --is-shallow-repository)" = true ]; then arguments+=(--unshallow); fi
  arguments+=(origin)
  for branch in "$@"; do arguments+=("+refs/heads/$branch:refs/remotes/origin/$branch"); done
  git fetch "${arguments[@]}"
}

stop_commands
trap allow_commands EXIT
