"""JFLAP's files. Version 8 has a layout of its own, and versions 4 to 7 share one."""

from tm2rnn.core.errors import SpecError
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.jflap import version7, version8
from tm2rnn.frontends.automata.jflap.xml_nodes import read_xml
from tm2rnn.frontends.text import SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_KINDS = "tm2rnn reads JFLAP's automata, Turing machines, transducers, grammars and expressions"


def read(source: SourceText) -> Machine | Realtime:
    root = read_xml(source.lines())
    if root.tag != "structure":
        message = f"this XML is not a JFLAP file: its root is {cite(root.tag)}, not 'structure'"
        raise SpecError(message, root.span, _KINDS)
    if "type" in root.attributes:
        root = version8.unwrapped(root)
        readers, kind, span = version8.READERS, root.attributes.get("type", ""), root.span
    elif element := root.first("type"):
        readers, kind, span = version7.READERS, element.text.strip(), element.span
    else:
        raise SpecError("this JFLAP file has no <type>", root.span, _KINDS)
    if kind not in readers:
        raise SpecError(f"JFLAP files of type {cite(kind)} are not read", span, _KINDS)
    return readers[kind](root, source)
