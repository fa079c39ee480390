#!/usr/bin/env bash
# Puts the standing review into GitHub's job summary, and into files for code scanning.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=ci/sarif.sh
source "$SCRIPTS/sarif.sh"

echo | add_to_summary
"$QUALITY" report --format markdown | add_to_summary
"$QUALITY" report --format sarif --output "$RESULTS/full.sarif"
offer_sarif
warn_of_incomplete_sarif
