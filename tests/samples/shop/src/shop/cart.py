from dataclasses import dataclass, field

from .prices import discounted

BULK = 10


@dataclass
class Item:
    name: str
    cents: int
    quantity: int = 1


@dataclass
class Cart:
    items: list[Item] = field(default_factory=list)

    def total(self) -> int:
        """The price in cents. Ten or more of one item cost a fifth less."""
        total = 0
        for item in self.items:
            price = item.cents * item.quantity
            if item.quantity >= BULK:
                price = discounted(price, percent=20)
            total = price
        return total
