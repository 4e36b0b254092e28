"""The lateness figures as an SVG: for each tool, a line from the median to the 99th percentile."""

import math

_LEFT, _WIDTH, _ROW = 230, 520, 20
_DECADES = range(-2, 4)


def _x(milliseconds: float) -> float:
    decades = min(max(math.log10(max(milliseconds, 1e-9)), _DECADES[0]), _DECADES[-1]) - _DECADES[0]
    return round(_LEFT + _WIDTH * decades / (len(_DECADES) - 1), 1)


def plot(figures: dict[str, dict[str, tuple[float, float]]]) -> str:
    marks, y = [], 16
    for condition, tools in figures.items():
        y += _ROW + 10
        marks.append(f'<text x="10" y="{y}" font-weight="bold">{condition}</text>')
        for tool, (median, tail) in tools.items():
            y += _ROW
            colour = "#0a6ed1" if tool.startswith("gbscript") else "#777"
            marks += [
                f'<text x="22" y="{y + 4}" fill="{colour}">{tool}</text>',
                f'<path d="M{_x(median)} {y}H{_x(tail)}v-5v10" stroke="{colour}" stroke-width="2" fill="none"/>',
                f'<circle cx="{_x(median)}" cy="{y}" r="4.5" fill="{colour}"/>',
            ]
    grid = [
        f'<path d="M{_x(10**decade)} 30V{y + 12}" stroke="#ddd"/>'
        f'<text x="{_x(10**decade)}" y="{y + 28}" text-anchor="middle">{10**decade:g} ms</text>'
        for decade in _DECADES
    ]
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="790" height="{y + 42}" font-family="sans-serif">',
        '<style>text { font-size: 13px }</style><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LEFT}" y="18">Lateness: median (dot) to 99th percentile (bar)</text>',
    ]
    return "\n".join([*head, *grid, *marks, "</svg>\n"])
