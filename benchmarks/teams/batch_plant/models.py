"""Cheapest plant that makes two products in batches within 6,000 hours.

Mixer, reactor and centrifuge stages each pick a vessel size and a whole number of units.
They share batch sizes and cycle times with the production schedule.
"""


def _stage(price, units, volume, litres, hours, cycles):
    return {
        "cost": price * units * volume**0.6,
        "holds_a": 1 - litres[0] / volume,
        "holds_b": 1 - litres[1] / volume,
        "keeps_up_a": 1 - hours[0] / (units * cycles[0]),
        "keeps_up_b": 1 - hours[1] / (units * cycles[1]),
    }


def mixer(mixers, mixer_volume, batch_a, batch_b, cycle_a, cycle_b):
    litres = (2 * batch_a, 4 * batch_b)
    return _stage(250, mixers, mixer_volume, litres, (8, 10), (cycle_a, cycle_b))


def reactor(reactors, reactor_volume, batch_a, batch_b, cycle_a, cycle_b):
    litres = (3 * batch_a, 6 * batch_b)
    return _stage(500, reactors, reactor_volume, litres, (20, 12), (cycle_a, cycle_b))


def centrifuge(centrifuges, centrifuge_volume, batch_a, batch_b, cycle_a, cycle_b):
    litres = (4 * batch_a, 3 * batch_b)
    return _stage(340, centrifuges, centrifuge_volume, litres, (4, 3), (cycle_a, cycle_b))


def schedule(batch_a, batch_b, cycle_a, cycle_b):
    hours = 200_000 * cycle_a / batch_a + 150_000 * cycle_b / batch_b
    return {"horizon": 1 - hours / 6000}
