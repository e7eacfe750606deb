"""Branch and bound over every choice. Pumps are first screened as if they did not leak and the
lines had no loss. The loop through the oil's temperature is then closed for each survivor.
"""

from models import AMBIENT, inlet_vacuum


def without_losses(designs):
    pump, motor = designs["pump"], designs["motor"]
    designs["flow"] = 1e-3 * pump["displacement"] * motor["rpm"]
    designs["oil_temp"], designs["drop_bar"] = AMBIENT, 0
    fast = 60 * designs["litres"] / designs["flow"] <= designs["max_cycle"]
    designs.keep(fast & (inlet_vacuum(pump, motor, designs["oil"]) <= pump["max_vacuum"]))


def with_the_cooler(designs):
    designs.evaluate("cooling")
    designs.bound += designs.costs["cooling"]


def close_the_loop(designs):
    designs.settle("oil_temp", ["piping", "pumping", "cooling"])


PLAN = [
    *("cylinder", "ram", "oil", "pump", "motor", without_losses, "pumping", "drive"),
    *("valve", "hose", "piping", "tank", "cooler", with_the_cooler, close_the_loop),
    *("piping", "pumping", "drive", "cooling", "timing"),
]
