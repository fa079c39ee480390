"""Where a finding is today, whether it counts, and what changed between two sets of findings. No I/O."""
