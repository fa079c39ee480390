def price_per_item(total: float, quantity: int = 0) -> float:
    return total / quantity
