"""Learning from solved problems where to start a new one, and how to revise it."""

from msgspec import Struct

from lteam.protocol.advice import Hints
from lteam.protocol.charter import Charter
from lteam.protocol.episodes import Episode
from lteam.protocol.problems import Problem


class Experience(Struct):
    def learn(self, episode: Episode) -> None:
        pass

    def hints(self, charter: Charter, problem: Problem) -> Hints:
        return Hints()
