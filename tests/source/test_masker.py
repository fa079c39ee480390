import os
from unittest import mock

from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.repository import Repository


def test_asking_after_each_file_reads_each_once_and_remembers_a_secret(project):
    clean = [f"m{number}.py" for number in range(30)]
    project.write(dict.fromkeys(clean, "x = 1\n") | {"settings.py": 'DB_PASSWORD = "k8Jd0qLw7Zr3"\n'})
    with mock.patch.dict(os.environ, project.env, clear=True):
        tree = WorkingTree(Repository(project.root))
        with mock.patch.object(tree, "unmasked_text", wraps=tree.unmasked_text) as read:
            assert not any(tree.masker([path]).knows_secrets for path in clean)
        assert [call.args[0] for call in read.call_args_list] == clean
        assert tree.masker(["settings.py"]).knows_secrets
        assert tree.masker(["m0.py"]).knows_secrets
