"""The bill of materials."""


def bom(amp, r1, r2, r3, r4, c1, c2, c3, c4):
    return {"cost": sum(part["price"] for part in (amp, r1, r2, r3, r4, c1, c2, c3, c4))}
