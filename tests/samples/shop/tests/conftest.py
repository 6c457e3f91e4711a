import pytest
from shop.cart import Cart, Item


@pytest.fixture
def cart():
    return Cart([Item("tea", 450, 2)])
