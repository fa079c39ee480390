"""The routes under /api/, one module for each part of the Studio."""
