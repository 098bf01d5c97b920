import unittest

from shop.cart import subtotal, total


class CartTest(unittest.TestCase):
    def test_subtotal_counts_quantities(self):
        self.assertEqual(subtotal([(250, 2), (100, 3)]), 800)

    def test_coupon_comes_off_the_total(self):
        self.assertEqual(total([(250, 1)], coupon=50), 200)
