"""A pump from the catalogue. Its row arrives as a dict."""


def evaluate(flow, head, pump):
    share = flow / pump["rated_flow"]
    return {
        "cost": pump["price"],
        "pump_head": pump["shutoff_head"] * (1 - 0.3 * share**2),
        "rated_flow": pump["rated_flow"],
    }
