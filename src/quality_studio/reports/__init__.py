"""The trend, and exports of the standing review."""
