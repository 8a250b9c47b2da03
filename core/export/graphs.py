"""An ego network as SVG or GraphML. Both are built as trees, so any word stays text."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .ego import EgoNetwork
from .layout import HEIGHT, WIDTH

_COLOURS = "#0072b2", "#d55e00", "#009e73", "#a64d94", "#b58900", "#56a0d3", "#7a5230", "#5a4fcf"
_GREY = "#8a8f98"
_TITLE, _ROW, _MARGIN = 48, 22, 20
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_svg(network: EgoNetwork) -> str:
    """Coloured by sense, with a legend."""
    height = _TITLE + HEIGHT + _ROW * len(network.senses) + _MARGIN
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {WIDTH} {height}")
    svg.attrib |= {"font-family": "system-ui, sans-serif", "font-size": "13", "fill": "#1f2328"}
    _add(svg, "title", f"The neighbours of {network.word}")
    _add(svg, "rect", width=WIDTH, height=height, fill="white")
    _add(svg, "text", network.word, x=_MARGIN, y=32, font_size=22, font_weight="bold")
    colours = {s.sense: _COLOURS[i % len(_COLOURS)] for i, s in enumerate(network.senses)}
    points = [(round(n.x * WIDTH), round(_TITLE + n.y * HEIGHT) - 8) for n in network.nodes]
    fills = [colours.get(node.sense or "", _GREY) for node in network.nodes]
    for edge in network.edges:
        (x1, y1), (x2, y2) = points[edge.source], points[edge.target]
        stroke = fills[edge.source] if fills[edge.source] == fills[edge.target] else _GREY
        _add(svg, "line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_opacity=0.3)
    top = max((node.score for node in network.nodes), default=0) or 1
    for node, (x, y), fill in zip(network.nodes, points, fills, strict=True):
        _add(svg, "circle", cx=x, cy=y, r=round(4 + 4 * node.score / top, 1), fill=fill)
    names = _add(svg, "g", text_anchor="middle", stroke="white", stroke_width=3)
    names.set("paint-order", "stroke")
    for node, (x, y) in zip(network.nodes, points, strict=True):
        _add(names, "text", node.word, x=x, y=y + 20)
    for index, sense in enumerate(network.senses, 1):
        y = _TITLE + HEIGHT + _ROW * index
        _add(svg, "circle", cx=_MARGIN + 6, cy=y - 4, r=6, fill=colours[sense.sense])
        _add(svg, "text", f"{sense.sense}: {sense.label}", x=_MARGIN + 20, y=y)
    return _written(svg)


def to_graphml(network: EgoNetwork) -> str:
    """For Gephi, Cytoscape and NetworkX."""
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    kinds = {"label": "string", "sense": "string", "score": "double", "x": "double", "y": "double"}
    for name, kind in (kinds | {"weight": "double"}).items():
        owner = "node" if name in kinds else "edge"
        SubElement(root, "key", {"id": name, "for": owner, "attr.name": name, "attr.type": kind})
    graph = _add(root, "graph", id="ego", edgedefault="undirected")
    _add(graph, "desc", f"The neighbours of {network.word}")
    for index, node in enumerate(network.nodes):
        element = _add(graph, "node", id=f"n{index}")
        values = node.word, node.sense, node.score, round(node.x * WIDTH), round(node.y * HEIGHT)
        for name, value in zip(kinds, values, strict=True):
            if value is not None:
                _add(element, "data", str(value), key=name)
    for edge in network.edges:
        element = _add(graph, "edge", source=f"n{edge.source}", target=f"n{edge.target}")
        _add(element, "data", str(edge.weight), key="weight")
    return _written(root)


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    element.text = text and _NOT_XML.sub(" ", text)
    return element


def _written(root: Element) -> str:
    indent(root)
    return tostring(root, encoding="unicode") + "\n"
