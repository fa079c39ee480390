"""A seeded series of things that people do to a reviewed repository, done to the truth as well."""

import random

from tests.identity.moody_reviewer import MOODS, MoodyReviewer
from tests.identity.scripted import padding
from tests.identity.truth import CodeFile, Function, PlantedDefect, Statement, Truth

LEVELS = ("file", "file", "function")


class RandomHistory:
    def __init__(self, project, seed):
        self.project = project
        self.random = random.Random(seed)
        self.truth = Truth()
        self.log = []
        self.listed = []

    def run(self, length):
        for _ in range(3):
            self.add_file()
        self.project.commit()
        self._review("file", MoodyReviewer(self.truth, "brief"))
        self.check()
        steps = [self.review] * 7 + [self.triage, self.edit_line, self.move_function, self.commit] * 3
        steps += [self.add_defect, self.remove_guard, self.reformat] * 2
        steps += [self.add_file, self.add_function, self.edit_elsewhere, self.remove_line, self.shift, self.merge]
        steps += [self.rename_function, self.rename_file, self.delete_function, self.delete_file, self.prune]
        for _ in range(length):
            if len(self.truth.files) < 2 or len(self.truth.functions()) < 2:
                self.add_file()
            self.random.choice(steps)()
            self.check()

    def check(self):
        self.listed = self.project.findings("--all")
        self.truth.check(self.listed, self.project.findings())

    # Making things up

    def _word(self):
        return "".join(self.random.choice("bdfgklmnprtvz") + self.random.choice("aeiou") for _ in range(4))

    def _new_path(self):
        return self.random.choice(["", "app/", "app/core/"]) + self._word() + ".py"

    def _add_title(self, defect):
        title = f"{self._word().title()} {self._word()} {self._word()}"
        defect.titles.append(title)
        self.truth.defects_by_title[title] = defect

    def _new_defect(self):
        defect = PlantedDefect(titles=[], severity=self.random.choice(["critical", "high", "high", "medium"]))
        self._add_title(defect)
        return defect

    def _new_function(self):
        statements = []
        for _ in range(self.random.randint(1, 2)):
            statements.append(Statement(f"send_{self._word()}", [self._new_defect()]))
        if self.random.random() < 0.25:
            statements[0].callee = "execute"  # the same line then stands in several functions
        return Function(name=self._word(), word=self._word(), statements=statements, guarded=self.random.random() < 0.5)

    def _some_function(self):
        return self.random.choice(self.truth.functions())

    def _save(self, description, *files):
        self.log.append(description)
        for file in files:
            text, _ = file.render()
            self.project.write({file.path: text})

    # Changing the code

    def add_file(self):
        harmless = padding(self.random.choice([0, 0, 25]), self._word())
        file = CodeFile(self._new_path(), harmless, [self._new_function(), self._new_function()])
        self.truth.files.append(file)
        self._save(f"add {file.path} with {[function.name for function in file.functions]}", file)

    def add_function(self):
        self._insert(self._new_function(), self.random.choice(self.truth.files))

    def _insert(self, function, file):
        file.functions.insert(self.random.randint(0, len(file.functions)), function)
        self._save(f"put {function.name} into {file.path}", file)

    def add_defect(self):
        """Lets reviewers see one more defect on a line that has one already."""
        _, function = self._some_function()
        defect = self._new_defect()
        self.random.choice(function.statements).defects.append(defect)
        self.log.append(f"a line of {function.name} also has {defect.titles[0]!r}")

    def edit_line(self):
        file, function = self._some_function()
        statement = self.random.choice(function.statements)
        if not statement.removed:
            statement.edits += 1
            function.end_refutations()
            self._save(f"edit the call of {statement.callee} in {function.name}", file)

    def remove_line(self):
        file, function = self._some_function()
        statement = self.random.choice(function.statements)
        if not statement.removed:
            statement.removed = True
            function.end_refutations()
            self._save(f"remove the call of {statement.callee} from {function.name}", file)

    def edit_elsewhere(self):
        file, function = self._some_function()
        function.edits += 1
        function.end_refutations()
        self._save(f"edit a harmless line of {function.name}", file)

    def remove_guard(self):
        for file, function in self.truth.functions():
            if any(defect.refuted for defect in function.defects):
                function.guarded = False
                function.end_refutations()
                self._save(f"remove the guard of {function.name}", file)
                return

    def shift(self):
        file = self.random.choice(self.truth.files)
        file.comment_lines = self.random.randrange(12)
        self.random.shuffle(file.functions)
        self._save(f"shift and reorder the functions of {file.path}", file)

    def reformat(self):
        file = self.random.choice(self.truth.files)
        file.quote_mark = self.random.choice("'\"")
        file.wrapped = self.random.random() < 0.5
        self._save(f"format {file.path} with {file.quote_mark}, wrapped: {file.wrapped}", file)

    def move_function(self):
        source, function = self._some_function()
        source.functions.remove(function)
        self._save(f"take {function.name} out of {source.path}", source)
        self._insert(function, self.random.choice([file for file in self.truth.files if file is not source]))

    def rename_function(self):
        file, function = self._some_function()
        old_name = function.name
        function.name = self._word()
        self._save(f"rename {old_name} to {function.name}", file)

    def rename_file(self):
        file = self.random.choice(self.truth.files)
        old_path = file.path
        (self.project.root / old_path).unlink()
        file.path = self._new_path()
        self._save(f"rename {old_path} to {file.path}", file)

    def delete_function(self):
        file, function = self._some_function()
        file.functions.remove(function)
        self._save(f"delete {function.name}", file)

    def delete_file(self):
        file = self.random.choice(self.truth.files)
        self.truth.files.remove(file)
        (self.project.root / file.path).unlink()
        self.log.append(f"delete {file.path}")

    # Using git and the tool

    def commit(self):
        self.log.append("commit")
        self.project.commit()

    def prune(self):
        self.log.append("prune")
        self.project.ask("prune", "--yes")

    def review(self):
        mood = self.random.choice(MOODS)
        file, function = self._some_function()
        if mood == "rewording":
            for defect in function.defects:
                self._add_title(defect)
        arguments = []
        for flag in ("--force", "--verify"):
            if self.random.random() < 0.4:
                arguments.append(flag)
        if mood in ("rewording", "withdrawing") and "--force" not in arguments:
            arguments.append("--force")  # so that the reviewer sees the chosen function
        if self.random.random() < 0.5:
            arguments.append(file.path)
        self._review(self.random.choice(LEVELS), MoodyReviewer(self.truth, mood, function.defects), *arguments)

    def _review(self, level, reviewer, *arguments):
        self.log.append(" ".join([f"{reviewer.mood} review --level {level}", *arguments]))
        self.project.model.answer = reviewer
        self.project.review("--level", level, *arguments)
        self.log += [f"    {deed}" for deed in sorted(reviewer.deeds)]

    def triage(self):
        standing = [finding for finding in self.listed if not finding.get("codeGone")]
        if not standing:
            return
        finding = self.random.choice(sorted(standing, key=lambda finding: finding["title"]))
        state = self.random.choice(["waived", "waived", "false-positive", "accepted", "open"])
        self.log.append(f"triage {finding['title']!r} as {state}")
        self.project.ask("triage", finding["fingerprint"], state, "--reason", "Decided")
        self.truth.defects_by_title[finding["title"]].decisions[finding["fingerprint"]] = state

    def merge(self):
        """Adds a function to one file on each of two branches, and commits their merge with its sidecar conflict."""
        file, _ = self._some_function()
        level = self.random.choice(LEVELS)
        self._review(level, MoodyReviewer(self.truth, "silent"), file.path)
        self.commit()

        self.log.append("switch to a new branch")
        self.project.git("switch", "-qC", "side")
        theirs = self._add_reviewed_function(file, level)
        self.log.append("switch to main")
        self.project.git("switch", "-q", "main")
        file.functions.remove(theirs)
        ours = self._add_reviewed_function(file, level)
        shared_id = ours.defects[0].ids & theirs.defects[0].ids

        self.log.append("merge the branch")
        self.project.git("merge", "--no-commit", "side", check=False)
        self._insert(theirs, file)
        if shared_id:  # one of the two must change it, which in two sidecars takes a review
            ours.defects[0].ids = set()
            theirs.defects[0].ids = set()
            if level == "function":
                self._review(level, MoodyReviewer(self.truth, "silent"), "--force", file.path)
        self.check()
        self.commit()

    def _add_reviewed_function(self, file, level):
        function = self._new_function()
        self._insert(function, file)
        self._review(level, MoodyReviewer(self.truth, "brief", only=function.defects[0]), file.path)
        self.check()
        self.commit()
        return function
