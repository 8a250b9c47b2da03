"""An ego network as SVG or GraphML."""

from xml.etree.ElementTree import Element, SubElement

from .drawing import COLOURS, GREY, add, canvas, written
from .ego import EgoNetwork
from .layout import HEIGHT, WIDTH

_TITLE, _ROW, _MARGIN = 48, 22, 20


def to_svg(network: EgoNetwork) -> str:
    """Coloured by sense, with a legend."""
    height = _TITLE + HEIGHT + _ROW * len(network.senses) + _MARGIN
    svg = canvas(f"The neighbours of {network.word}", WIDTH, height)
    add(svg, "text", network.word, x=_MARGIN, y=32, font_size=22, font_weight="bold")
    colours = {s.sense: COLOURS[i % len(COLOURS)] for i, s in enumerate(network.senses)}
    points = [(round(n.x * WIDTH), round(_TITLE + n.y * HEIGHT) - 8) for n in network.nodes]
    fills = [colours.get(node.sense or "", GREY) for node in network.nodes]
    for edge in network.edges:
        (x1, y1), (x2, y2) = points[edge.source], points[edge.target]
        stroke = fills[edge.source] if fills[edge.source] == fills[edge.target] else GREY
        add(svg, "line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_opacity=0.3)
    top = max((node.score for node in network.nodes), default=0) or 1
    for node, (x, y), fill in zip(network.nodes, points, fills, strict=True):
        add(svg, "circle", cx=x, cy=y, r=round(4 + 4 * node.score / top, 1), fill=fill)
    names = add(svg, "g", text_anchor="middle", stroke="white", stroke_width=3)
    names.set("paint-order", "stroke")
    for node, (x, y) in zip(network.nodes, points, strict=True):
        add(names, "text", node.word, x=x, y=y + 20)
    for index, sense in enumerate(network.senses, 1):
        y = _TITLE + HEIGHT + _ROW * index
        add(svg, "circle", cx=_MARGIN + 6, cy=y - 4, r=6, fill=colours[sense.sense])
        add(svg, "text", f"{sense.sense}: {sense.label}", x=_MARGIN + 20, y=y)
    return written(svg)


def to_graphml(network: EgoNetwork) -> str:
    """For Gephi, Cytoscape and NetworkX."""
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    kinds = {"label": "string", "sense": "string", "score": "double", "x": "double", "y": "double"}
    for name, kind in (kinds | {"weight": "double"}).items():
        owner = "node" if name in kinds else "edge"
        SubElement(root, "key", {"id": name, "for": owner, "attr.name": name, "attr.type": kind})
    graph = add(root, "graph", id="ego", edgedefault="undirected")
    add(graph, "desc", f"The neighbours of {network.word}")
    for index, node in enumerate(network.nodes):
        element = add(graph, "node", id=f"n{index}")
        values = node.word, node.sense, node.score, round(node.x * WIDTH), round(node.y * HEIGHT)
        for name, value in zip(kinds, values, strict=True):
            if value is not None:
                add(element, "data", str(value), key=name)
    for edge in network.edges:
        element = add(graph, "edge", source=f"n{edge.source}", target=f"n{edge.target}")
        add(element, "data", str(edge.weight), key="weight")
    return written(root)
