import unittest

from basket import Item, total


class TotalTest(unittest.TestCase):
    def test_a_small_order_pays_for_delivery(self):
        self.assertEqual(total([Item("tea", 350)]), 840)

    def test_an_order_of_fifty_is_delivered_free(self):
        self.assertEqual(total([Item("teapot", 2500, quantity=2)]), 5000)
