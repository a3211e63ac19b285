"""`classify` as an estimator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from gnembed.arrays import Floats
from gnembed.errors import InputError
from gnembed.estimators.base import Estimator, target_names
from gnembed.jobs.classify.labels import MOST_CLASSES
from gnembed.model.classifier import Classifier
from gnembed.model.options import Options
from gnembed.model.schema import Model


@dataclass(kw_only=True, repr=False, eq=False)
class GNClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A Bayes classifier. The C's `label` is an index into `classes_`."""

    job = "classify"

    method: str = Options().method
    kernel: str = Options().kernel
    priors: str | Mapping[Any, float] | None = None

    @classmethod
    def from_model(cls, model: Model) -> Self:
        estimator = super().from_model(model)
        estimator.classes_ = _from_texts(model.classes or [])
        return estimator

    def fit(self, X: Any, y: Any) -> Self:
        x, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) > MOST_CLASSES:
            raise InputError(
                f"y has {len(self.classes_)} classes, and the most is {MOST_CLASSES}. Group them."
            )
        return self._train(
            x, {target_names(y, 1)[0]: numbers.astype(np.float64)}, list(map(str, self.classes_))
        )

    def predict(self, X: Any) -> NDArray[Any]:
        x = self._readings(X)
        return np.asarray(self.classes_[self._classifier.labels(x)])

    def predict_proba(self, X: Any) -> Floats:
        """Rows x classes: calibrated, and with the priors."""
        x = self._readings(X)
        return self._classifier.probabilities(x)

    def decision_function(self, X: Any) -> Floats:
        """Log-probabilities less a shared term. For two classes, the log-odds of the second."""
        x = self._readings(X)
        logits = self._classifier.logits(x)
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    @property
    def _classifier(self) -> Classifier:
        return cast(Classifier, self.model_.neuron)

    def _given(self) -> dict[str, Any]:
        given = super()._given()
        if isinstance(self.priors, Mapping):
            given["priors"] = {str(label): prior for label, prior in self.priors.items()}
        return given


def _from_texts(classes: list[str]) -> NDArray[Any]:
    """A model file holds labels as text. Those that spell numbers or truth values come back as such."""
    if classes == ["False", "True"]:
        return np.array([False, True])
    for kind in (int, float):
        if all(_spells(kind, label) for label in classes):
            return np.array([kind(label) for label in classes])
    return np.array(classes)


def _spells(kind: type[int | float], label: str) -> bool:
    try:
        return str(kind(label)) == label
    except ValueError:
        return False
