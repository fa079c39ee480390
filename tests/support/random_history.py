"""A seeded series of changes to a reviewed repository."""

import json
import random

FOLDERS = ("", "app/", "app/core/", "app/public/", "lib größe/")


class History:
    """Random things that people do to a reviewed repository."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)

    def number(self):
        return self.random.randrange(10**9)

    def file(self):
        return self.random.choice(sorted(self.project.root.rglob("*.py"))).relative_to(self.project.root).as_posix()

    def new_name(self):
        return f"{self.random.choice(FOLDERS)}m{self.number()}.py"

    def line(self):
        return f"v{self.number()} = 1{self.random.choice(['', '  # BUG', '  # BUG(low)', '  # BUG(medium)'])}\n"

    def add(self):
        self.project.write({self.new_name(): self.line()})

    def edit(self):
        name = self.file()
        self.project.write({name: self.project.read(name) + self.line()})

    def review(self):
        self.project.review("--kind", self.random.choice(["code", "code", "performance"]))

    def rename(self):
        name = self.file()
        self.project.write({self.new_name(): self.project.read(name)})
        (self.project.root / name).unlink()

    def delete(self):
        (self.project.root / self.file()).unlink()

    def lose_sidecar(self):
        self.random.choice(self.project.sidecar_files()).unlink()

    def damage_sidecar(self):
        self.random.choice(self.project.sidecar_files()).write_text("{")

    def rename_sidecar(self):
        file = self.random.choice(self.project.sidecar_files())
        file.rename(file.with_name(f"odd{self.number()}.review-meta.code.json"))

    def triage(self):
        found = sorted(item["fingerprint"] for item in self.project.findings("--all"))
        for fingerprint in self.random.sample(found, min(3, len(found))):
            self.project.ask("triage", fingerprint, self.random.choice(["waived", "waived", "open"]), "--reason", "So.")

    def guideline(self):
        front = f"---\npaths: ['{self.file()}']\n---\n"
        self.project.write({f".quality/inputs/rule-{self.random.randrange(2)}.md": f"{front}Rule {self.number()}.\n"})

    def scope(self):
        rules = [{"action": "exclude", "pattern": "/" + self.file(), "reason": "Old."}]
        self.project.write({".quality/scope.json": json.dumps({"rules": rules})})

    def attributes(self):
        folder = self.random.choice(FOLDERS[:3])
        self.project.write(
            {f"{folder}.gitattributes": f"*{self.random.choice(['[0-2]', '[7-9]'])}.py linguist-vendored\n"}
        )

    def merge(self):
        self.project.git("switch", "-qC", "side")
        self.edit()
        self.review()
        self.project.commit("On the side")
        self.project.git("switch", "-q", "main")
        self.project.git("merge", "-q", "--no-ff", "--no-commit", "side")

    def steps(self):
        steps = [self.add, self.edit, self.review, self.triage] * 3
        steps += [self.rename, self.delete, self.lose_sidecar, self.damage_sidecar, self.rename_sidecar] * 2
        steps += [self.guideline, self.scope, self.attributes, self.merge] * 2
        self.random.shuffle(steps)
        return [lambda: [self.add() for _ in range(16)], self.review, *steps]
