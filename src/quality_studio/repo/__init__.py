"""The repository and the machine: git, scope, text, safe writes, processes and settings."""
