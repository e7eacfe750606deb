"""Which goals wait for which, trigger which, and read the outputs of which."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from lteam.protocol.goals.classes import GoalClass, lineages
from lteam.protocol.wire.codec import decode, encode

# The unfinished instances of a class, under one's own ancestor at some depth.
Watch = tuple[int, str]


class Precedence:
    """All that follows from the goal classes alone."""

    def __init__(self, goals: Mapping[str, GoalClass]) -> None:
        self.paths = lineages(goals)
        self.triggers: dict[str, list[str]] = {}  # by event, parents before their children
        self.cancels: dict[str, list[str]] = {}
        self._sources: dict[str, list[str]] = {}
        self._goals = goals
        self._after = {  # its own, and that of the classes above it
            name: [other for above in path for other in goals[above].after]
            for name, path in self.paths.items()
        }
        for name in self.paths:
            for event in goals[name].triggered_by:
                self.triggers.setdefault(event, []).append(name)
            for event in goals[name].cancelled_by:
                self.cancels.setdefault(event, []).append(name)
            for event in goals[name].raises:
                self._sources.setdefault(event, []).append(name)
        # What must be over before a class may start, and before it can be complete.
        self.before_start: dict[str, list[Watch]] = {}
        self.before_end: dict[str, list[Watch]] = {}
        # For each leaf, the leaves that give each output that it may read.
        self.reads = self._reads()
        for name, path in self.paths.items():
            earlier = [(self.shared(name, other), other) for other in goals[name].after]
            earlier += [watch for watches in self.reads[name].values() for watch in watches]
            self.before_start[name] = earlier + self._makers(earlier)
            self.before_end[name] = self._makers([(len(path) - 1, c) for c in goals[name].children])

    def shared(self, name: str, other: str) -> int:
        """The depth of the nearest class that is `name` or above it, and is above `other`."""
        pairs = zip(self.paths[name], self.paths[other][:-1], strict=False)
        return max(sum(ours == theirs for ours, theirs in pairs) - 1, 0)

    def _reads(self) -> dict[str, dict[str, list[Watch]]]:
        """A leaf reads all that it comes after, however far back. Of one name, the last counts."""
        goals, paths = self._goals, self.paths
        reads: dict[str, dict[str, list[Watch]]] = {name: {} for name in paths}
        leaves = [name for name in paths if not goals[name].children]
        givers = [name for name in leaves if goals[name].outputs]
        for name in leaves if givers else ():
            earlier, by_output = self._earlier([name]), dict[str, list[str]]()
            for giver in filter(earlier.__contains__, givers):
                for output in goals[giver].outputs:
                    by_output.setdefault(output, []).append(giver)
            for output, sources in by_output.items():
                replaced = self._earlier(sources) if len(sources) > 1 else set()
                last = [(self.shared(name, one), one) for one in sources if one not in replaced]
                reads[name][output] = last
        return reads

    def _earlier(self, names: Iterable[str]) -> set[str]:
        """The classes that any of these comes after, directly or not, and all under those."""
        found: set[str] = set()
        pending = [other for name in names for other in self._after[name]]
        for one in pending:
            if one not in found and one in self.paths:
                found.add(one)
                pending += self._goals[one].children
                pending += self._after[one]
        return found

    def _makers(self, watched: list[Watch]) -> list[Watch]:
        """The leaves whose events, directly or not, can still make more of what is watched."""
        found: dict[Watch, None] = {}
        frontier = list(watched)
        while frontier:
            depth, name = frontier.pop()
            for made in self.paths[name][depth + 1 :]:
                for event in self._goals[made].triggered_by:
                    for source in self._sources.get(event, ()):
                        maker = min(depth, self.shared(source, made)), source
                        if maker not in found:
                            found[maker] = None
                            frontier.append(maker)
        return list(found)


def precedence_of(goals: Mapping[str, GoalClass]) -> Precedence:
    """All problems of a team share one, since it takes quadratic time in a pipeline's stages."""
    return _precedence(encode(goals))


@lru_cache(maxsize=2)
def _precedence(goals: bytes) -> Precedence:
    return Precedence(decode(goals, dict[str, GoalClass]))
