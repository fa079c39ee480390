"""The commit messages of a change, as the judgement may send them."""

import re

from quality_studio.formats.change import ChangeSet
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system import git
from quality_studio.system.text import decode

_MOST_COMMITS = 200
_TRAILER = re.compile(r"(?:[A-Za-z]+(?:-[A-Za-z]+)+|Cc|CC): .*|\(cherry picked from commit \w+\)")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d]{2,}")


def commit_messages(tree: WorkingTree, change: ChangeSet) -> list[str]:
    """Returns the masked messages, newest first, without trailers and e-mail addresses."""
    commits = [change.result_commit]
    if change.base_commit:
        commits.append(f"^{change.base_commit}")
    options = (f"--max-count={_MOST_COMMITS}", "--topo-order", "--encoding=UTF-8", "--format=%x00%B%x00")
    fields = git.output(tree.repository.root, "rev-list", *options, *commits, "--").split(b"\0")
    # Each is masked whole, since a cut could fall in the middle of a secret.
    masked = tree.mask_versions([("COMMIT_EDITMSG", decode(field)) for field in fields[1::2]])
    messages = []
    for message in masked:
        subject, *body = message.strip().split("\n")
        lines = [subject]
        for line in body:
            if line.strip() and not _TRAILER.fullmatch(line.strip()):
                lines.append(line.rstrip())
        if subject:
            messages.append(_ADDRESS.sub("(address)", "\n".join(lines)))
    return messages
