"""Least total area of three heat exchangers that warm a stream from 100 to 500 degrees.

Neighbours share the stream temperature between them; each has its own area and hot outlet.
All six constraints are active at the optimum and the feasible region is tiny.
"""


def _exchanger(area, balance, surplus):
    return {"cost": area, "balance": balance, "transfer": surplus}


def exchanger1(area1, stream12, hot_out1):
    surplus = area1 * (hot_out1 - 100) - (833.33252 * stream12 - 83333.333)
    return _exchanger(area1, 1 - (stream12 + hot_out1) / 400, surplus / 1e5)


def exchanger2(area2, stream12, stream23, hot_out2):
    rise = stream23 - stream12
    surplus = area2 * (hot_out2 - stream12) - 1250 * rise
    return _exchanger(area2, 1 - (rise + hot_out2) / 400, surplus / 1e6)


def exchanger3(area3, stream23, hot_out3):
    approach = hot_out3 - stream23
    surplus = area3 * approach - 2500 * (500 - stream23)
    return _exchanger(area3, 1 - approach / 100, surplus / 1e6)
