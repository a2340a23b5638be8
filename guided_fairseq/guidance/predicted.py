"""Automatic guidance from a trained model. It is passed in, so this package needs no torch."""

from collections.abc import Mapping

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.options import GuideOptions, Predictor
from guided_fairseq.guidance.signals import Signal


class Predicted(Signal):
    """Takes the place of one kind's own method."""

    def __init__(self, kind: str, predictor: Predictor, options: GuideOptions) -> None:
        super().__init__(options)
        self._kind, self._predictor = kind, predictor
        self.files = predictor.files
        self.method = f"{kind.capitalize()}: predicted by {predictor.name}."

    def automatic(self, sources: list[str]) -> list[str]:
        return self._predictor.predict(self._kind, sources, self.options.count(self._kind, 0))

    def oracle(self, sources: list[str], references: list[str]) -> list[str]:
        raise InputError("A model predicts guidance without references. Drop it, or the oracle.")


def models_by_kind(
    models: Predictor | Mapping[str, Predictor] | None, kinds: list[str]
) -> Mapping[str, Predictor]:
    """A lone model serves the one of `kinds` that it can."""
    if models is None:
        return {}
    if not isinstance(models, Mapping):
        served = [kind for kind in kinds if kind in models.kinds]
        if len(served) > 1:
            raise InputError(
                f"{models.name} may predict {' or '.join(served)}. "
                f"Say which, as in {served[0]}={models.name}."
            )
        models = {(served or kinds)[0]: models}
    for kind, model in models.items():
        if kind not in model.kinds:
            raise InputError(
                f"{model.name} can predict {' or '.join(model.kinds)}, not {kind}. "
                "See docs/guidance.md for the model that each kind takes."
            )
        if kind not in kinds:
            raise InputError(
                f"There is a model for {kind}, but only {','.join(kinds)} is asked for."
            )
    return models
