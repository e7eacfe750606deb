"""Two disciplines that each need the other's result (cyclic coupling).

They share z1 and z2, and the first has a variable x of its own.
A second, worse local minimum lies at negative z1.
"""

import math


def discipline1(z1, z2, x, y2):
    y1 = z1**2 + z2 + x - 0.2 * y2
    return {"cost": x**2 + z2 + y1, "y1": y1, "y1_low": y1 / 3.16 - 1}


def discipline2(z1, z2, y1):
    y2 = math.sqrt(abs(y1)) + z1 + z2
    return {"cost": math.exp(-y2), "y2": y2, "y2_high": 1 - y2 / 24}
