"""SVG and other XML, built as trees, so that any word stays text."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

COLOURS = "#0072b2", "#d55e00", "#009e73", "#a64d94", "#b58900", "#56a0d3", "#7a5230", "#5a4fcf"
GREY = "#8a8f98"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def canvas(title: str, width: int, height: int) -> Element:
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    svg.attrib |= {"font-family": "system-ui, sans-serif", "font-size": "13", "fill": "#1f2328"}
    add(svg, "title", title)
    add(svg, "rect", width=width, height=height, fill="white")
    return svg


def add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    element.text = text and _NOT_XML.sub(" ", text)
    return element


def written(root: Element) -> str:
    indent(root)
    return tostring(root, encoding="unicode") + "\n"
