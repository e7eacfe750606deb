"""The 14-variable geometric programme used to demonstrate target cascading.

Two subsystems share z11 and report z3 and z6 to the system above them.
The four equalities define z1, z2, z3 and z6, so ten variables are free.
"""

import math


def subsystem1(z8, z9, z10, z11):
    return {
        "z3": math.sqrt(z8**2 + z9**-2 + z10**-2 + z11**2),
        "g3": 1 - (z8**2 + z9**2) / z11**2,
        "g4": 1 - (z8**-2 + z10**2) / z11**2,
    }


def subsystem2(z11, z12, z13, z14):
    return {
        "z6": math.sqrt(z11**2 + z12**2 + z13**2 + z14**2),
        "g5": 1 - (z11**2 + z12**-2) / z13**2,
        "g6": 1 - (z11**2 + z12**2) / z14**2,
    }


def system(z3, z4, z5, z6, z7):
    return {
        "cost": (z3**2 + z4**-2 + z5**2) + (z5**2 + z6**2 + z7**2),
        "g1": 1 - (z3**-2 + z4**2) / z5**2,
        "g2": 1 - (z5**2 + z6**-2) / z7**2,
    }
