"""Haverly's pooling problem; the cost is minus the profit.

Two crudes mix in one pool, which is blended with a third into two products with limits on
sulphur. The problem is bilinear, with local optima at 0 and -100.
"""


def pool(crude_a, crude_b, pool_to_x, pool_to_y):
    return {
        "cost": 6 * crude_a + 16 * crude_b,
        "sulphur": (3 * crude_a + crude_b) / (crude_a + crude_b),  # fails for an empty pool
        "balance": crude_a + crude_b - pool_to_x - pool_to_y,
    }


def _product(pooled, direct, sulphur, price, most_sulphur):
    amount = pooled + direct
    excess = sulphur * pooled + 2 * direct - most_sulphur * amount
    return {"cost": 10 * direct - price * amount, "amount": amount, "excess_sulphur": excess}


def product_x(pool_to_x, crude_c_to_x, sulphur):
    return _product(pool_to_x, crude_c_to_x, sulphur, 9, 2.5)


def product_y(pool_to_y, crude_c_to_y, sulphur):
    return _product(pool_to_y, crude_c_to_y, sulphur, 15, 1.5)
