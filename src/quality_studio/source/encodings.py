"""The encoding that a source file declares of itself."""

import codecs
import re

import webencodings

from quality_studio.source.file_types import file_type

_HEAD = 1024  # bytes; HTML wants its declaration within so many
_NAME = rb"([\w.:-]+)"
_MAGIC_COMMENT = rb"[ \t\f]*#[^\r\n]*?coding"
# It may be on the second line: in Python after any comment, and in Ruby only after `#!`.
_PYTHON = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??" + _MAGIC_COMMENT + rb"[:=][ \t]*" + _NAME)
_RUBY = re.compile(rb"(?:#![^\r\n]*(?:\r\n?|\n))??" + _MAGIC_COMMENT + rb"[ \t]*[:=][ \t]*" + _NAME)
_XML = re.compile(rb"<\?xml\s[^>]*?encoding\s*=\s*[\"']" + _NAME)
_HTML = re.compile(rb".*?<meta\s[^>]*?charset\s*=\s*[\"']?" + _NAME, re.DOTALL | re.IGNORECASE)
_JSP = re.compile(rb".*?<%@\s*page\s[^>]*?pageEncoding\s*=\s*[\"']" + _NAME, re.DOTALL)
_CSS = re.compile(rb"@charset [\"']" + _NAME)
_FOLDER = rb"(?:/[\w./@+-]*/|/)?"
_ENV = _FOLDER + rb"env[ \t]+(?:(?:-[iS]|\w+=[\w./:-]*)[ \t]+)*"  # any other option might take the next word
_SHEBANG = re.compile(rb"#![ \t]*(?:" + _ENV + rb")?" + _FOLDER + rb"j?(python|ruby)[\d.]*[a-z]?(?!\S)")
# A declaration counts only in a language that obeys it. Elsewhere it could hide code from the reviewer.
_DECLARATIONS = (
    ((".py", ".pyi", ".pyw", ".pyx", ".pxd"), _PYTHON),
    ((".rb", ".rake", ".gemspec", ".ru", "rakefile"), _RUBY),
    ((".html", ".htm"), _HTML),
    ((".jsp",), _JSP),
    ((".css", ".scss", ".less"), _CSS),
)
_XML_SOURCES = (".html", ".htm", ".xhtml", ".xsl", ".xslt", ".xaml", ".axaml", ".jspx", ".tagx", ".wxml")
_SCRIPTS_IN_ANY_LANGUAGE = (".cgi", ".command")
_SHIFTING = ("iso2022", "hz")  # after a few bytes in a comment, these show the ASCII code that follows as other letters
_NO_CHARACTER_SETS = ("idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7")


def declared_encoding(path: str, data: bytes) -> str | None:
    """Returns Python's name of the encoding that the file declares, or None if it declares none that can be used."""
    head = data[:_HEAD]
    pattern = _declaration_of(path.lower(), head)
    declaration = pattern.match(head) if pattern else None
    if declaration is None:
        return None
    encoding = known_encoding(declaration[1].decode())
    if encoding is None or "coding".encode(encoding) != b"coding":  # it was legible as ASCII, so it is no UTF-16
        return None
    if encoding.startswith(_SHIFTING):
        return None
    return encoding


def _declaration_of(path: str, head: bytes) -> re.Pattern[bytes] | None:
    """The first line tells the language only where the name does not name another."""
    if head.startswith(b"<?xml") and (path.endswith(_XML_SOURCES) or not _names_a_language(path)):
        return _XML
    shebang = _SHEBANG.match(head)
    if shebang and not _names_a_language(path):
        return _PYTHON if shebang[1] == b"python" else _RUBY
    for endings, pattern in _DECLARATIONS:
        if path.endswith(endings):
            return pattern
    return None


def _names_a_language(path: str) -> bool:
    return file_type(path.rpartition("/")[2]) == "source" and not path.endswith(_SCRIPTS_IN_ANY_LANGUAGE)


def known_encoding(name: str) -> str | None:
    """Returns Python's name of an encoding as git, Emacs or the web name it, or None if it is no character set."""
    name = re.sub(r"-(bom|unix|dos|mac)$", "", name.lower())
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        of_the_web = webencodings.lookup(name.encode("ascii", "ignore").decode())
        if of_the_web is None or of_the_web.name in ("replacement", "x-user-defined"):
            return None
        name = of_the_web.codec_info.name
    encoding = codecs.lookup(name).name
    if encoding in _NO_CHARACTER_SETS:
        return None
    return encoding
