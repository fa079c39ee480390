"""The cap. An operation's estimate is reserved before it starts, so the cap holds without going serial."""

from quality_studio.formats.run import Cap
from quality_studio.runs.forecast import Amount


class Budget:
    def __init__(self, cap: Cap, spent: Amount) -> None:
        self.cap = cap
        self._spent = spent
        self._held: dict[object, Amount] = {}

    @property
    def limited(self) -> bool:
        return self.cap.max_tokens is not None or self.cap.max_cost is not None

    def hold(self, holder: object, amount: Amount) -> bool:
        """Sets what is reserved for `holder`, unless that would not fit."""
        if self.limited:
            tokens, usd = total([self._spent, amount, *(held for other, held in self._held.items() if other != holder)])
            if self.cap.max_tokens is not None and tokens > self.cap.max_tokens:
                return False
            if self.cap.max_cost is not None and usd > self.cap.max_cost:
                return False
        self._held[holder] = amount
        return True

    def release(self, holder: object) -> None:
        self._held.pop(holder, None)

    def settle(self, holder: object, reserved: Amount, charged: Amount) -> None:
        """One of the holder's calls has ended."""
        held = self._held[holder]
        self._held[holder] = Amount(max(0, held.tokens - reserved.tokens), max(0, held.usd - reserved.usd))
        self._spent = total([self._spent, charged])


def total(amounts: list[Amount]) -> Amount:
    return Amount(sum(amount.tokens for amount in amounts), sum(amount.usd for amount in amounts))
