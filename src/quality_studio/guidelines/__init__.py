"""The repository's own rules for its reviewers: Markdown under `.quality/inputs/`."""
