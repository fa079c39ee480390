"""The cap. An operation's estimate is reserved before it starts, so the cap holds without going serial."""

from dataclasses import dataclass, field

from quality_studio.calls.forecast import Amount, CallSize
from quality_studio.catalog.routing import Route
from quality_studio.formats.run import Cap


@dataclass(eq=False)
class Account:
    """The calls that a piece of work is expected to need. They are reserved together, so none is bought in vain."""

    route: Route
    waiting: list[CallSize]
    running: list[Amount] = field(default_factory=list)
    begun: bool = False  # an answer has been paid for, and is worth nothing without the rest


class Budget:
    def __init__(self, cap: Cap, spent: Amount) -> None:
        self.cap = cap
        self._spent = spent
        self._held: dict[Account, Amount] = {}

    @property
    def limited(self) -> bool:
        return self.cap.max_tokens is not None or self.cap.max_cost is not None

    @property
    def holders(self) -> list[Account]:
        return list(self._held)

    def hold(self, holder: Account, amount: Amount) -> bool:
        """Sets what is reserved for `holder`, unless that would not fit."""
        if self.limited:
            tokens, usd = total([self._spent, amount, *(held for other, held in self._held.items() if other != holder)])
            if self.cap.max_tokens is not None and tokens > self.cap.max_tokens:
                return False
            if self.cap.max_cost is not None and usd > self.cap.max_cost:
                return False
        self._held[holder] = amount
        return True

    def release(self, holder: Account) -> None:
        self._held.pop(holder, None)

    def settle(self, holder: Account, reserved: Amount, charged: Amount) -> None:
        """One of the holder's calls has ended."""
        held = self._held[holder]
        self._held[holder] = Amount(max(0, held.tokens - reserved.tokens), max(0, held.usd - reserved.usd))
        self._spent = total([self._spent, charged])


def total(amounts: list[Amount]) -> Amount:
    return Amount(sum(amount.tokens for amount in amounts), sum(amount.usd for amount in amounts))
