"""A shopping basket. Prices are in cents."""

from dataclasses import dataclass

FREE_DELIVERY_FROM = 5000
DELIVERY = 490


@dataclass
class Item:
    name: str
    price: int
    quantity: int = 1


def subtotal(items):
    return sum(item.price for item in items)


def delivery(items):
    """Free from FREE_DELIVERY_FROM upwards."""
    return 0 if subtotal(items) > FREE_DELIVERY_FROM else DELIVERY


def total(items):
    return subtotal(items) + delivery(items)
