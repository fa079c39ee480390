"""The cap. Before a call starts, what it is likely to cost is set aside, so the cap holds without going serial."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from quality_studio.calls.forecast import Amount, CallSize
from quality_studio.catalog.routing import Route
from quality_studio.formats.run import Cap
from quality_studio.system.text import exact_money, money


@dataclass(eq=False)
class Account:
    """The calls that one job is expected to need. They are reserved together, so that none is bought in vain."""

    route: Route
    waiting: list[CallSize]
    running: list[Amount] = field(default_factory=list)
    begun: bool = False  # an answer has been paid for, and is worth nothing without the rest
    has_failed: bool = False  # one of its calls has failed for good, so no other may start
    repeats: int = 0  # calls that ask again after an unreadable answer; no other starts until they have ended

    def stop_waiting_for(self, size: CallSize) -> None:
        """Removes the expected call that is most like this one."""
        if self.waiting:
            self.waiting.remove(min(self.waiting, key=lambda other: abs(other.input_tokens - size.input_tokens)))


class Budget:
    def __init__(self, cap: Cap, spent: Amount) -> None:
        self.cap = cap
        self.spent = spent
        self.reached = Cap()  # the limits that the last refused reservation would have passed
        self._reserved: dict[Account, Amount] = {}

    @property
    def limited(self) -> bool:
        return self.cap.max_tokens is not None or self.cap.max_cost is not None

    @property
    def accounts(self) -> list[Account]:
        """Those for which something is reserved."""
        return list(self._reserved)

    def reserve(self, account: Account, amount: Amount) -> bool:
        """Sets what is reserved for an account, unless that would not fit. Returns whether it did."""
        if self.limited and amount != Amount():  # work that is paid for goes on even when the cap is passed
            others = [reserved for other, reserved in self._reserved.items() if other is not account]
            passed = self._limits_below(total([self.spent, amount, *others]))
            if passed != Cap():
                self.reached = passed
                return False
        self._reserved[account] = amount
        return True

    def _limits_below(self, amount: Amount) -> Cap:
        max_tokens = None
        max_cost = None
        if self.cap.max_tokens is not None and amount.tokens > self.cap.max_tokens:
            max_tokens = self.cap.max_tokens
        if self.cap.max_cost is not None and amount.usd > self.cap.max_cost:
            max_cost = self.cap.max_cost
        return Cap(max_tokens=max_tokens, max_cost=max_cost)

    def no_room_for(self, work: str) -> str:
        """Returns the sentence that says which cap was reached."""
        caps = []
        if self.reached.max_tokens is not None:
            caps.append(f"token cap of {self.reached.max_tokens:,}")
        if self.reached.max_cost is not None:
            caps.append(f"cost cap of {exact_money(self.reached.max_cost)}")
        verb = "leave" if len(caps) > 1 else "leaves"
        return f"The {' and the '.join(caps) or 'cap'} {verb} no room for {work}."

    def in_terms_of_cap(self, amount: Amount) -> str:
        """Returns an amount as money if the cost cap was reached, and otherwise as tokens."""
        if self.reached.max_cost is not None:
            return money(amount.usd)
        return f"{amount.tokens:,} tokens"

    def release(self, account: Account) -> None:
        self._reserved.pop(account, None)

    def settle(self, account: Account, reserved: Amount, charged: Amount) -> None:
        """Replaces what was reserved for one of the account's calls by what it was charged."""
        before = self._reserved[account]
        self._reserved[account] = Amount(max(0, before.tokens - reserved.tokens), max(0, before.usd - reserved.usd))
        self.spent = total([self.spent, charged])


def total(amounts: Iterable[Amount]) -> Amount:
    tokens = 0
    usd = 0.0
    for amount in amounts:
        tokens += amount.tokens
        usd += amount.usd
    return Amount(tokens, usd)
