"""A feed for growing pigs.

Energy is in MJ/kg, toxin in mg/kg and the rest in per cent. Prices are per tonne.
"""


def _blend(rows, shares, *columns):
    return {
        column: sum(row[column] * share for row, share in zip(rows, shares, strict=True))
        for column in columns
    }


def purchasing(
    grain, grain_share, meal, meal_share, byproduct, byproduct_share,
    oil, oil_share, premix, premix_share,
):  # fmt: skip
    rows = grain, meal, byproduct, oil, premix
    shares = grain_share, meal_share, byproduct_share, oil_share, premix_share
    return {"cost": _blend(rows, shares, "price")["price"], "total": sum(shares)}


def nutrition(
    grain, grain_share, meal, meal_share, byproduct, byproduct_share,
    oil, oil_share, premix, premix_share,
):  # fmt: skip
    rows = grain, meal, byproduct, oil, premix
    shares = grain_share, meal_share, byproduct_share, oil_share, premix_share
    return _blend(rows, shares, "energy", "protein", "lysine", "fibre", "fat")


def veterinary(
    grain, grain_share, meal, meal_share, byproduct, byproduct_share,
    oil, oil_share, premix, premix_share,
):  # fmt: skip
    rows = grain, meal, byproduct, oil, premix
    shares = grain_share, meal_share, byproduct_share, oil_share, premix_share
    blend = _blend(rows, shares, "calcium", "phosphorus", "toxin")
    return blend | {"ca_to_p": blend["calcium"] / blend["phosphorus"]}
