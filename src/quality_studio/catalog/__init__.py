"""Models, their prices and the routes to them."""

from quality_studio.catalog.builtin import DEMO_MODEL

__all__ = ["DEMO_MODEL"]
