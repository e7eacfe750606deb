"""Learning who should play which role, as in the L-TEAM paper."""

from msgspec import Struct

from lteam.protocol.advice import Rating
from lteam.protocol.episodes import Episode


class RoleTable(Struct):
    def learn(self, episode: Episode) -> None:
        pass

    def ratings(self) -> tuple[Rating, ...]:
        return ()
