"""What can be reviewed: source files, their definitions and the hierarchy above them."""
