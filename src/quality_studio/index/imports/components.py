"""Cycles in a graph."""

from collections.abc import Iterable, Iterator, Mapping


def cycles(graph: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """Each group of nodes that all reach one another, sorted; the largest first. A node that lists itself counts."""
    sources: dict[str, list[str]] = {}
    for node, targets in graph.items():
        for target in targets:
            sources.setdefault(target, []).append(node)
    seen: set[str] = set()
    finished = [node for start in graph for node in _post_order(graph, start, seen)]
    seen = set()
    groups = (sorted(_post_order(sources, start, seen)) for start in reversed(finished))
    looping = [group for group in groups if len(group) > 1 or (group and group[0] in graph.get(group[0], ()))]
    return sorted(looping, key=lambda group: (-len(group), group))


def _post_order(graph: Mapping[str, Iterable[str]], start: str, seen: set[str]) -> Iterator[str]:
    if start in seen:
        return
    seen.add(start)
    trail = [(start, iter(graph.get(start, ())))]
    while trail:
        target = next((target for target in trail[-1][1] if target not in seen), None)
        if target is None:
            yield trail.pop()[0]
        else:
            seen.add(target)
            trail.append((target, iter(graph.get(target, ()))))
