"""Cheapest catalogue diameters for eight 1 km water pipes, with 30 m pressure at six nodes.

The trunk main passes its delivery head to a two-loop grid, which balances its own flows.
Wholly discrete: a diameter outside the catalogue has no price and is refused.
"""

INCHES = [1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24]
PRICE = dict(zip(INCHES, [2, 5, 8, 11, 16, 23, 32, 50, 60, 90, 130, 170, 300, 550], strict=True))

# Pipes 2 to 8: m3/h when pipes 7 and 8 are shut, and each pipe's sense in the two loops.
TREE_FLOW = (100, 920, 270, 530, 200, 0, 0)
UPPER = (1, -1, -1, 0, 0, 1, 0)
LOWER = (0, 0, 1, -1, -1, 0, 1)


def _resistance(inches):
    """Hazen-Williams loss in metres at 1 m3/h, for a roughness coefficient of 130."""
    return 10.667 * 1000 / ((130 * 3600) ** 1.852 * (0.0254 * inches) ** 4.871)


def _losses(resistances):
    """Head lost in each pipe, by Newton's method on the two circulating flows."""
    upper = lower = 0.0
    for _ in range(200):
        losses, gap_u, gap_l, uu, ul, ll = [], 0.0, 0.0, 0.0, 0.0, 0.0
        for resistance, base, u, v in zip(resistances, TREE_FLOW, UPPER, LOWER, strict=True):
            flow = base + u * upper + v * lower
            rate = resistance * max(abs(flow), 1e-9) ** 0.852
            losses.append(rate * flow)
            gap_u += u * losses[-1]
            gap_l += v * losses[-1]
            uu += u * u * rate
            ul += u * v * rate
            ll += v * v * rate
        scale = 1.852 * (uu * ll - ul * ul)
        step_u, step_l = (ll * gap_u - ul * gap_l) / scale, (uu * gap_l - ul * gap_u) / scale
        if abs(step_u) + abs(step_l) < 1e-8:
            return losses
        upper, lower = upper - step_u, lower - step_l
    raise ArithmeticError("the loop flows did not balance")


def _pressure(head, ground):
    return (head - ground) / 30 - 1


def trunk(pipe1):
    head2 = 210 - _resistance(pipe1) * 1120**1.852
    return {
        "cost": 1000.0 * PRICE[pipe1],
        "head2": head2,
        "node2": _pressure(head2, 150),
    }


def grid(head2, pipe2, pipe3, pipe4, pipe5, pipe6, pipe7, pipe8):
    pipes = (pipe2, pipe3, pipe4, pipe5, pipe6, pipe7, pipe8)
    cost = 1000.0 * sum(PRICE[pipe] for pipe in pipes)
    loss2, loss3, loss4, loss5, loss6, _, _ = _losses([_resistance(pipe) for pipe in pipes])
    head4 = head2 - loss3
    return {
        "cost": cost,
        "node3": _pressure(head2 - loss2, 160),
        "node4": _pressure(head4, 155),
        "node5": _pressure(head4 - loss4, 150),
        "node6": _pressure(head4 - loss5, 165),
        "node7": _pressure(head4 - loss5 - loss6, 160),
    }
