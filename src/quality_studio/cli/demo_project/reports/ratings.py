def average_rating(ratings: list[int]) -> float:
    """New products have no ratings yet."""
    return sum(ratings) / len(ratings)
