"""Draws time per window against tags, on logarithmic axes, as SVG."""

import math

COLOURS = ["#0b6bcb", "#d9730d", "#6b7280"]
TAG_TICKS = (16, 52, 128, 304, 1000, 2000)


def svg(seconds: dict[str, dict[int, float]]) -> str:
    def x(tags: float) -> float:
        return round(70 + 440 * math.log(tags / 16) / math.log(2000 / 16), 1)

    def y(time: float) -> float:
        return round(300 - 56 * math.log10(time / 3e-5), 1)

    parts = ['<rect width="640" height="350" fill="white"/>',
             '<text x="70" y="22" font-weight="bold">Time to learn and project 500 rows, one core</text>',
             '<text x="290" y="342" text-anchor="middle">tags</text>']
    for time, label in ((1e-4, "0.1 ms"), (1e-3, "1 ms"), (1e-2, "10 ms"), (1e-1, "100 ms"), (1, "1 s")):
        parts.append(f'<path d="M70 {y(time)}H510" stroke="#e5e7eb"/>'
                     f'<text x="62" y="{y(time) + 4}" text-anchor="end">{label}</text>')
    parts += [f'<text x="{x(tags)}" y="320" text-anchor="middle">{tags}</text>' for tags in TAG_TICKS]
    for colour, (name, curve) in zip(COLOURS, seconds.items()):
        points = " ".join(f"{x(tags)},{y(time)}" for tags, time in curve.items())
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>'
                     f'<text x="518" y="{y(curve[max(curve)]) + 4}" fill="{colour}">{name}</text>')
    return ('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 350" font-family="sans-serif" font-size="13">\n'
            + "\n".join(parts) + "\n</svg>\n")
