- id: quality-status
  name: Reviews of the committed files still hold
  description: Fails if a committed file has a review that is out of date. Calls no model.
  language: python
  entry: quality status
  args: ["--fail-on=stale,policyDrift,invalid", "--"]
  exclude: (^|/)\.quality/
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
