"""Cobertura and JaCoCo."""

import posixpath

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, XMLParser

from quality_studio.sensors.coverage.measured import Measured, Report, line_numbers


class _Collector:
    """Takes the parser's events, so that no tree is built. The two formats share no element that clashes."""

    def __init__(self) -> None:
        self.files: list[Measured] = []
        self.roots: list[str] = []
        self._open: list[str] = []
        self._package = ""
        self._text: list[str] = []
        self._run, self._not_run = line_numbers(), line_numbers()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag)
        if self._open[0] not in ("coverage", "report") or self._open == ["coverage", "project"]:
            raise ValueError("it is XML, but neither Cobertura nor JaCoCo")
        jacoco = self._open[0] == "report"
        if tag == "line":
            number, hits = ("nr", "ci") if jacoco else ("number", "hits")
            (self._run if float(attributes[hits]) > 0 else self._not_run).append(int(attributes[number]))
        elif tag == "package" and jacoco:
            self._package = attributes["name"]
        elif tag == ("sourcefile" if jacoco else "class"):
            name = posixpath.join(self._package, attributes["name" if jacoco else "filename"])
            self._run, self._not_run = line_numbers(), line_numbers()
            self.files.append(Measured(name, self._run, self._not_run))

    def data(self, text: str) -> None:
        if self._open[-1] == "source":
            self._text.append(text)

    def end(self, _tag: str) -> None:
        if self._open.pop() == "source":
            self.roots.append("".join(self._text).strip())
            self._text.clear()


def read_xml(document: str | bytes) -> Report:
    """A DOCTYPE is passed over and never fetched."""
    collector = _Collector()
    parser = XMLParser(target=collector)
    try:
        parser.feed(document)
        parser.close()
    except DefusedXmlException:
        raise ValueError("it declares entities, which are never expanded") from None
    except KeyError as error:
        raise ValueError(f"an element lacks the attribute {error}") from None
    except (ParseError, LookupError) as error:
        raise ValueError(str(error)) from None
    return Report(collector.files, tuple(dict.fromkeys(collector.roots)))
