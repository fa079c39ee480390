"""Reads Cobertura and JaCoCo reports."""

import posixpath

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, XMLParser

from quality_studio.sensors.coverage.measured import CoverageReport, MeasuredFile, line_numbers


class _XmlCollector:
    """Takes the parser's events, so that no tree is built. The root element tells the format."""

    def __init__(self) -> None:
        self.files: list[MeasuredFile] = []
        self.roots: list[str] = []
        self._open_tags: list[str] = []
        self._package = ""
        self._source_text: list[str] = []
        self._run = line_numbers()
        self._not_run = line_numbers()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open_tags.append(tag)
        root = self._open_tags[0]
        if root == "report":
            self._start_jacoco(tag, attributes)
        elif root == "coverage" and self._open_tags != ["coverage", "project"]:  # that would be Clover
            self._start_cobertura(tag, attributes)
        else:
            raise ValueError("it is XML, but neither Cobertura nor JaCoCo")

    def data(self, text: str) -> None:
        if self._open_tags[-1] == "source":
            self._source_text.append(text)

    def end(self, _tag: str) -> None:
        if self._open_tags.pop() == "source":
            self.roots.append("".join(self._source_text).strip())
            self._source_text.clear()

    def _start_jacoco(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "line":
            self._add_line(count=float(attributes["ci"]), number=int(attributes["nr"]))
        elif tag == "package":
            self._package = attributes["name"]
        elif tag == "sourcefile":
            self._start_file(posixpath.join(self._package, attributes["name"]))

    def _start_cobertura(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "line":
            self._add_line(count=float(attributes["hits"]), number=int(attributes["number"]))
        elif tag == "class":
            self._start_file(attributes["filename"])

    def _start_file(self, name: str) -> None:
        self._run = line_numbers()
        self._not_run = line_numbers()
        self.files.append(MeasuredFile(name, self._run, self._not_run))

    def _add_line(self, count: float, number: int) -> None:
        if count > 0:
            self._run.append(number)
        else:
            self._not_run.append(number)


def read_xml(document: str | bytes) -> CoverageReport:
    """Reads either format. A DOCTYPE is passed over and never fetched."""
    collector = _XmlCollector()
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
    return CoverageReport(collector.files, roots=tuple(dict.fromkeys(collector.roots)))
