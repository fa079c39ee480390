"""From the facts of all files to the inventory: each route with the prefixes and guards above it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from quality_studio.formats.boundary import Boundary
from quality_studio.sensors.boundaries.facts import Access, Entry, Facts, Guard, Mount, Router
from quality_studio.sensors.boundaries.identity import identified
from quality_studio.sensors.boundaries.links import Links, Place
from quality_studio.sensors.boundaries.scan import NEXT_ROUTE, by_place, file_facts

_MAX_MOUNTS = 100  # of one route: routers mounted twice at each level multiply
_MAX_DEPTH = 50
_CONCATENATING = ("fastapi", "django")
_KEEPING_LAST_SLASH = ("flask", "spring", "net/http", "gin", "chi")


class _Route(NamedTuple):
    """A route on its way up to the application."""

    framework: str
    name: str
    access: Access | None

    def under(self, prefix: str, access: Access | None) -> "_Route":
        is_exempt = access is not None and access.state == "anonymous" and self.framework == "aspnet"
        return _Route(
            self.framework, _joined(self.framework, prefix, self.name), access if is_exempt else self.access or access
        )


def inventory(facts: Mapping[str, Facts], paths: Collection[str], read: Callable[[str], str | None]) -> list[Boundary]:
    placed = ((path, file_facts(path, read(path) or "")) for path in paths if by_place(path) and path not in facts)
    facts = {**facts, **{path: found for path, found in placed if found}}
    links = Links(facts, paths, read)
    tree = _Routers(facts, links)
    found = [
        boundary
        for path in sorted(facts)
        for entry in facts[path].entries
        for route in tree.routes(path, entry)
        for boundary in _boundaries(path, entry, route)
    ]
    return identified(list(dict.fromkeys(found)), links.service)


class _Routers:
    def __init__(self, facts: Mapping[str, Facts], links: Links) -> None:
        self._links = links
        self._mounts: dict[Place, list[tuple[str, Mount]]] = defaultdict(list)
        self._guards: dict[Place, list[tuple[str, Guard]]] = defaultdict(list)
        for path in sorted(facts):
            for mount in facts[path].mounts:
                self._mounts[links.resolve(path, mount.child)].append((path, mount))
            for guard in facts[path].guards:
                if guard.middleware is None or not self._router(links.resolve(path, guard.middleware)):
                    self._guards[links.resolve(path, guard.router)].append((path, guard))

    def _router(self, place: Place) -> Router | None:
        return self._links.facts(place.path).routers.get(place.key)

    def routes(self, path: str, entry: Entry) -> Iterator[_Route]:
        route = _Route(entry.framework, entry.name, entry.access)
        if entry.view is not None and not entry.access:
            view = self._links.resolve(path, entry.view)
            route = route._replace(access=self._links.facts(view.path).views.get(view.key))
        if entry.router is None:
            return iter([route])
        found = self._climb(self._links.resolve(path, entry.router), route, path, entry.at, ())
        return (route for route in islice(found, _MAX_MOUNTS) if route.framework)

    def _climb(self, place: Place, route: _Route, path: str, at: int, seen: tuple[Place, ...]) -> Iterator[_Route]:
        """`path` and `at` tell where the route, or the router that holds it, was registered at `place`."""
        for guard_path, guard in self._guards.get(place, ()):
            in_order = guard.at is None or (guard_path == path and guard.at <= at)
            if in_order and f"{route.name}/".startswith(f"{guard.prefix.rstrip('/*')}/" if guard.prefix else ""):
                route = route.under("", guard.access)
        prefix = ""
        if router := self._router(place):
            route = route._replace(framework=router.framework or route.framework).under("", router.access)
            prefix = "" if route.name.strip("/") in router.excludes else router.prefix
        seen = (*seen, place)
        mounts = [(file, mount, self._links.resolve(file, mount.parent)) for file, mount in self._mounts.get(place, ())]
        mounts = [found for found in mounts if found[2] not in seen and len(seen) < _MAX_DEPTH]
        if not mounts:
            yield route.under(prefix, None)
        for file, mount, parent in mounts:
            mounted = route.under("" if mount.overrides else prefix, None).under(mount.prefix, mount.access)
            for found in self._climb(parent, mounted, file, mount.at, seen):
                yield found._replace(access=mounted.access) if mount.isolates else found


def _joined(framework: str, prefix: str, name: str) -> str:
    if not prefix or not name or framework in _CONCATENATING:
        return prefix + name
    return name if name.startswith("~/") else f"{prefix.rstrip('/')}/{name.lstrip('/')}"


def _boundaries(path: str, entry: Entry, route: _Route) -> Iterator[Boundary]:
    name = _next_path(path) if route.framework == "nextjs" else route.name
    if name is None:
        return
    if entry.router is not None:
        name = name.removeprefix("~")
        name = name if route.framework in _CONCATENATING + _KEEPING_LAST_SLASH else name.rstrip("/")
        name = name if name.startswith(("/", "${", "*")) else f"/{name}"
    for method in entry.methods or [""]:
        yield Boundary(
            id="",
            kind=entry.kind,
            name=f"{method} {name}".strip(),
            framework=route.framework,
            path=path,
            line=entry.line,
            handler=entry.handler,
            authentication=route.access.state if route.access else "unknown",
            authentication_evidence=route.access.evidence if route.access else None,
        )


def _next_path(path: str) -> str | None:
    """Route groups and slots are no part of the address, and a private folder has none."""
    match = NEXT_ROUTE.search(path)
    if match is None or any(part.startswith("_") for part in (match[1] or "").split("/")):
        return None
    parts = (match[2].removesuffix("/index") if match[2] else match[1]).split("/")
    return "/" + "/".join(part for part in parts if part and not re.fullmatch(r"\(.*\)|@.*", part))
