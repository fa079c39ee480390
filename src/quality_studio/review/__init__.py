"""Prompts, packing, answers, anchoring and identity. No process or network I/O."""
