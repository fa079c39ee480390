"""Finds the cycles in a graph, by Kosaraju's algorithm and without recursion."""

from collections.abc import Iterable, Iterator, Mapping


def cycles(graph: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """Returns each group of nodes that all reach one another, the largest first. A node that lists itself counts."""
    reversed_graph: dict[str, list[str]] = {}
    for node, targets in graph.items():
        for target in targets:
            reversed_graph.setdefault(target, []).append(node)

    seen: set[str] = set()
    finished: list[str] = []
    for start in graph:
        finished += _post_order(graph, start, seen)

    seen = set()
    groups = []
    for start in reversed(finished):
        group = sorted(_post_order(reversed_graph, start, seen))
        if len(group) > 1 or (group and start in graph.get(start, ())):
            groups.append(group)
    return sorted(groups, key=lambda group: (-len(group), group))


def _post_order(graph: Mapping[str, Iterable[str]], start: str, seen: set[str]) -> Iterator[str]:
    """Yields the unseen nodes that `start` reaches, each after those that it leads to."""
    if start in seen:
        return
    seen.add(start)
    trail = [(start, iter(graph.get(start, ())))]
    while trail:
        node, targets = trail[-1]
        for target in targets:
            if target not in seen:
                seen.add(target)
                trail.append((target, iter(graph.get(target, ()))))
                break
        else:
            trail.pop()
            yield node
