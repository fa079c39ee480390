import os
from unittest import mock

from quality_studio.source.working_tree import WorkingTree
from quality_studio.state import earlier_texts
from quality_studio.system.repository import Repository


def test_the_history_of_all_files_is_read_once_and_only_when_many_are_asked_for(project):
    paths = [f"m{number}.py" for number in range(25)]
    for version in range(3):
        project.write(dict.fromkeys(paths, f"x = {version}\n"))
        project.commit()
    spy = mock.patch.object(earlier_texts, "recent_versions", wraps=earlier_texts.recent_versions)
    with mock.patch.dict(os.environ, project.env), spy as recent_versions:
        tree = WorkingTree(Repository(project.root))
        for path in paths:
            assert list(earlier_texts.recent_texts(tree, path)) == ["x = 2\n", "x = 1\n", "x = 0\n"]
    assert [call.args[1:] for call in recent_versions.call_args_list] == [([path],) for path in paths[:20]] + [()]
