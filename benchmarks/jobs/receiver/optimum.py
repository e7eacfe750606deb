"""Branch and bound along the chain. Noise, distortion and spending only grow from stage to stage,
so the noise so far bounds the reach, and the other two rule chains out early.
"""

from models import REACH


def after_stage(n):
    def prune(designs):
        designs.bound = -REACH / designs[f"noise_{n}"] ** 0.5
        parts = [designs[name] for name in designs.columns if name in designs.values]
        affordable = sum(part["price"] for part in parts) <= designs["budget"] + 1e-6
        linear = designs[f"distortion_{n}"] <= 10 ** (-designs["min_iip3"] / 10) + 1e-6
        designs.keep(affordable & linear)

    return prune


def score(designs):
    designs.bound = -designs["reach"]


PLAN = [
    *("preselector", "input_stage", "lna", "low_noise_stage", after_stage(2)),
    *("image_filter", "image_stage", after_stage(3)),
    *("mixer", "oscillator", "conversion", after_stage(4)),
    *("if_amplifier", "purchasing", "pad", "if_stage", "link", score),
]
