"""A file has one text, whatever its encoding and git's attributes, in the working tree and in a commit."""

from unittest import mock

import pytest

from quality_studio.source.encodings import declared_encoding
from quality_studio.source.file_text import text_of
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system import git
from quality_studio.system.repository import Repository
from tests.support.in_memory import MemoryTree
from tests.support.programs import use_environment

JAVA = 'class A {\n  // 表示ソフト 〜\n  String 表() { return "ソ\\n"; }  // BUG\n}\n'
PYTHON = '# -*- coding: gbk -*-\ndef 昞():\n    return "昞"  # BUG\n'


@pytest.mark.parametrize(
    ("path", "head", "encoding"),
    [
        ("a.py", "# coding: gbk\n", "gbk"),
        ("A.PY", "#!/usr/bin/python\r\n# vim: set fileencoding=latin-1 :\r\n", "iso8859-1"),
        ("a.py", "# -*- coding: utf-8-unix -*-\n", "utf-8"),
        ("a.rb", "# encoding: Windows-31J\n", "cp932"),
        ("tool", "#!/usr/bin/env ruby\n# coding: euc-jp\n", "euc_jp"),
        ("Mapper.xml", '<?xml version="1.0" encoding="GBK"?>', "gbk"),
        ("a.html", '<html>\n<META http-equiv="Content-Type" content="text/html; charset=windows-1251">', "cp1251"),
        ("a.jsp", '<%@ page language="java" pageEncoding="EUC-KR"%>', "euc_kr"),
        ("a.css", '@charset "ISO-8859-15";', "iso8859-15"),
        ("a.xsl", '<?xml version="1.0" encoding="GBK"?>', "gbk"),
        ("a.wsdl", '<?xml version="1.0" encoding="GBK"?>', "gbk"),
        ("a.cgi", "#!/usr/bin/python\n# coding: gbk\n", "gbk"),
        ("tool", "#! /usr/bin/env -S TZ=UTC python3.12 -u\n# coding: gbk\n", "gbk"),
        ("tool", "#!/usr/bin/env -S PY=python3 bash\n# coding: euc-jp\n", None),
        ("tool", "#!/usr/bin/env -S PY=/usr/bin/python3 bash\n# coding: euc-jp\n", None),
        ("tool", "#!/usr/bin/env -S -u python bash\n# coding: euc-jp\n", None),
        ("tool", "#!/opt/ruby/bin/bash\n# coding: euc-jp\n", None),
        ("a.rb", "# coding : gbk\n", "gbk"),
        ("a.rb", "# frozen_string_literal: true\n# coding: gbk\n", None),
        ("a.py", "# coding : gbk\n", None),
        ("a.php", '<?xml version="1.0" encoding="euc-jp"?>', None),
        ("a.php", "#!/usr/bin/python\n# coding: euc-jp\n", None),
        ("a.py", "import os\n# coding: gbk\n", None),
        ("a.py", "\n\n# coding: gbk\n", None),
        ("a.sh", "# coding: shift_jis\n", None),
        *[("a.py", f"# coding: {name}\n", None) for name in ("nonsense", "utf-16", "rot13", "hex", "utf-7", "idna")],
        *[("a.py", f"# coding: {name}\n", None) for name in ("undefined", "cp037", "iso-2022-cn", "a..b", "mbcs")],
    ],
)
def test_what_a_file_declares(path, head, encoding):
    assert declared_encoding(path, head.encode()) == encoding


def test_a_bom_outranks_a_declaration():
    assert text_of("a.py", PYTHON.encode("utf-16"), {}) == text_of("a.py", PYTHON.encode("gbk"), {}) == PYTHON


def test_ident_hides_no_code():
    code = 'a = "$Id: x"; run(); b = "$"\n'
    assert text_of("a.py", f"# $Id: {'0f' * 20} $\n{code}".encode(), {"ident": "set"}) == f"# $Id$\n{code}"


@pytest.mark.parametrize("encoding", ["UTF-32", "UTF-32LE", "UTF-32BE"])
def test_utf_32_is_not_taken_for_utf_16(encoding):
    assert text_of("A.java", JAVA.encode(encoding), {"working-tree-encoding": encoding}) == JAVA


def test_an_earlier_version_of_a_secret_file_has_no_text():
    assert MemoryTree({}).unmasked_text_of_blob(".env", b"A=1") is None


CASES = {
    "a cookie": ("a.py", PYTHON, "gbk", ""),
    "a cookie and an attribute": ("a.py", PYTHON, "gbk", "working-tree-encoding=GBK"),
    "Shift_JIS": ("A.java", JAVA, "shift_jis", "working-tree-encoding=Shift_JIS eol=crlf"),
    "UTF-16 with no BOM": ("A.java", JAVA, "utf-16-le", "working-tree-encoding=UTF-16LE"),
    "UTF-16": ("A.java", JAVA, "utf-16", "working-tree-encoding=UTF-16LE-BOM"),
    "ident": ("A.java", "// $Id$\n" + JAVA, "utf-8", "ident"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("path", "text", "encoding", "attributes"), CASES.values(), ids=CASES)
def test_the_reviewer_reads_the_text_and_the_gate_agrees(project, path, text, encoding, attributes):
    project.commit()
    project.write({".gitattributes": f"{path} {attributes}\n", path: text.encode(encoding)})
    project.git("add", "-A")
    (project.root / path).unlink()
    project.git("checkout", "--", path)  # as git writes it
    project.review()
    assert all(line in project.model.calls[0].prompt for line in text.splitlines())
    project.commit()
    assert project.ask("diff", "--last", "1")["changes"][0]["delta"]["unreviewed"] == []
    assert project.clone().states() == {path: "fresh"}
    assert project.ask("status")["notes"] == []


@pytest.mark.slow
def test_declaring_an_encoding_is_advised_and_takes_effect_at_once(project):
    project.write({"A.java": JAVA.encode("shift_jis")})
    project.commit()
    assert "working-tree-encoding" in project.ask("status")["notes"][0]
    assert "working-tree-encoding" in project.quality("estimate").out
    project.review()
    assert "\\x95" in project.model.calls[0].prompt

    project.write({".gitattributes": "*.java working-tree-encoding=Shift_JIS\n"})
    assert project.states() == {"A.java": "stale"}
    assert set(project.states("--level", "function")) == {"A.java#A.表()"}
    project.review()
    project.git("add", "--renormalize", ".")
    project.commit()
    assert project.ask("diff", "--last", "1")["changes"][0]["delta"]["unreviewed"] == []
    assert project.ask("status")["notes"] == []


@pytest.mark.slow
def test_a_filtered_file_is_read_as_git_stored_it_and_no_filter_is_run(project):
    ran = project.folder / "ran"
    project.git("config", "filter.scrub.clean", f": > {ran}; read line; echo host = public")
    project.commit()
    project.write({".gitattributes": "*.py filter=scrub\n", "a.py": "host = 'private'\n"})
    project.review()
    assert not ran.exists()
    project.commit()
    assert ran.exists()
    assert project.states() == {"a.py": "stale"}
    project.review()
    assert "public" in project.model.calls[-1].prompt
    project.commit()
    assert project.states() == project.clone().states() == {"a.py": "fresh"}


@pytest.mark.slow
def test_a_file_that_git_encrypts_is_never_sent(project):
    project.write({".gitattributes": "keys/** filter=git-crypt\n", "keys/a.py": "hidden = 1\n", "b.py": "x = 1\n"})
    project.write({"keys/pyproject.toml": "[project]\nname = 'hidden'\n"})
    project.review("--level", "all")
    assert not any("hidden" in call.prompt for call in project.model.calls)
    assert {"path": "keys/a.py", "category": "secret", "reason": "git stores it encrypted"} in project.ask("status")[
        "outOfScope"
    ]


def test_one_git_process_reads_all_filtered_files(project, monkeypatch):
    use_environment(monkeypatch, project.env)
    files = {f"{number}.py": f"x = {number}\n" for number in range(5)}
    project.write(files | {".gitattributes": "*.py filter=scrub\n"})
    project.commit()
    with mock.patch.object(git, "start", wraps=git.start) as start:
        tree = WorkingTree(Repository(project.root))
        assert {path: tree.unmasked_text(path) for path in files} == files
    assert sum("cat-file" in call.args for call in start.call_args_list) == 1


def test_a_refresh_leaves_the_earlier_tree_as_it_was(project, monkeypatch):
    use_environment(monkeypatch, project.env)
    project.git("config", "filter.scrub.clean", "read line; echo host = public")
    project.write({".gitattributes": "*.py filter=scrub\n", "a.py": "host = private\n"})
    earlier = WorkingTree(Repository(project.root))
    project.commit()
    later = earlier.refreshed(Repository(project.root), ["a.py"])
    assert (earlier.unmasked_text("a.py"), later.unmasked_text("a.py")) == ("host = private\n", "host = public\n")
    assert later.repository.unsettled == {"a.py"}


def test_an_encoding_that_can_shift_code_out_of_sight_is_not_obeyed():
    assert declared_encoding("a.html", b"<!-- <meta charset=iso-2022-jp> -->") is None
    assert declared_encoding("a.html", b"<meta charset=euc-jp>") == "euc_jp"
