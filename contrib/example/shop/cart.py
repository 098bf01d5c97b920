"""A shopping cart. Prices are in cents."""


def subtotal(items):
    return sum(price * quantity for price, quantity in items)


def total(items, coupon=0):
    return subtotal(items) - coupon
