"""Models, their prices and the routes to them."""
