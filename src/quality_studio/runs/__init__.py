"""Planning, estimating, executing and accounting for reviews."""
