"""Train a generalized neuron on a sensor log and get checked fixed-point C."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gnembed.estimators import GNClassifier, GNDensity, GNFusion, GNRegressor, load

__all__ = ["GNClassifier", "GNDensity", "GNFusion", "GNRegressor", "load"]


def __getattr__(name: str) -> Any:
    """The command line starts from this package too, and must not wait for scikit-learn."""
    if name in __all__:
        return getattr(import_module("gnembed.estimators"), name)
    raise AttributeError(f"module 'gnembed' has no attribute {name!r}")
