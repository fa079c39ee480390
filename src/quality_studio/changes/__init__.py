"""Change reviews: what a transition between two commits did to the standing review."""
