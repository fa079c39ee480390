"""What the four dependency audits share."""
