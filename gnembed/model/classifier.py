"""The float model of `classify`."""

from msgspec import Struct

from gnembed.arrays import Floats
from gnembed.model.curve import Curve


class Classifier(Struct, frozen=True, tag="classifier"):
    scores: Curve

    @property
    def parts(self) -> int:
        return self.scores.parts

    def predict(self, x: Floats, sources: list[int]) -> Floats:
        return self.scores.predict(x, sources)
