"""Branch and bound over every choice, with the price of the layers so far as the bound."""

from models import BACKUP_COURSE, CASINGS, FACE_COURSE


def stands_the_fire(designs):
    face = designs["face"]
    designs.keep((face["max_temp"] >= designs["firing"] + 80) & (face["form"] == "brick"))


def price_so_far(designs):
    face = FACE_COURSE * designs["face_courses"] * designs["face"]["price"]
    backup = BACKUP_COURSE * designs["backup_courses"] * designs["backup"]["price"]
    designs.bound = 1e-3 * (face + backup)


def with_the_casing(designs):
    designs.bound = designs.bound + CASINGS[designs["casing"]][1]


PLAN = [
    *("face", stands_the_fire, "face_courses", "backup", "backup_courses", price_so_far),
    *("outer", "outer_depth", "masonry", "casing", with_the_casing, "conduction", "service"),
]
