"""What holds in a tree: reviews, freshness, decisions, and what an edit affects."""
