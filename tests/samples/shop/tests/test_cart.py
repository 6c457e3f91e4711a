from shop.cart import Cart, Item


def test_an_empty_cart_is_free():
    assert Cart().total() == 0


def test_one_item(cart):
    assert cart.total() == 900


def test_bulk_discount(cart):
    cart.items.append(Item("biscuit", 50, 10))
    assert cart.total() == 1300
