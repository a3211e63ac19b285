"""scikit-learn's models, as emlearn writes them in C."""

import contextlib
import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from benchmarks.peers.cases import Case
from benchmarks.peers.contender import Code, Contender, peer
from benchmarks.peers.tuning import tuned
from gnembed.chips.tools import scratch_folder

# Importing emlearn makes numpy raise on every underflow, and the block undoes that.
with np.errstate():
    import emlearn

INCLUDE_FOLDER = emlearn.includedir


def _converted(estimator: object, **options: str) -> str:
    # emlearn compiles a network as it converts it, in the working folder.
    with scratch_folder({}) as folder, contextlib.chdir(folder):
        return emlearn.convert(estimator, **options).save(name="model")


def network(case: Case, activation: str) -> Contender:
    scaler, count, is_regressor = StandardScaler().fit(case.x), case.x.shape[1], case.job == "regress"
    mean, spread = (case.y.mean(), case.y.std()) if is_regressor else (0, 1)
    untrained = (MLPRegressor if is_regressor else MLPClassifier)(
        hidden_layer_sizes=(16,),
        activation=activation,
        solver="lbfgs",
        tol=1e-8,
        max_iter=1000,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        x, y = scaler.transform(case.x), (case.y - mean) / spread
        fitted = tuned(untrained, "alpha", [30, 3, 0.1, 1e-3, 1e-6], x, y, folds=3)
    if is_regressor:
        definitions = _converted(fitted, return_type="regressor")
        code = Code("float", count, "float", f"y = model_regress1(x, {count});", definitions)
    else:
        code = Code("float", count, "uint8_t", f"y = model_predict(x, {count});", _converted(fitted))
    name = f"emlearn {activation} network"
    return peer(name, f"L2 {fitted.alpha:g}", code, scaler.transform, lambda y: y * spread + mean)


def forest(case: Case) -> Contender:
    scaler, count = MinMaxScaler((-32000, 32000), clip=True).fit(case.x), case.x.shape[1]
    untrained, x = RandomForestClassifier(10, random_state=0), scaler.transform(case.x).round()
    fitted = tuned(untrained, "max_depth", [2, 3, 4, 6, 8], x, case.y, folds=5)
    definitions = _converted(fitted, method="inline", dtype="int16_t")
    code = Code("int16_t", count, "uint8_t", f"y = model_predict(x, {count});", definitions)
    return peer("emlearn forest", f"depth {fitted.max_depth}", code, scaler.transform)


def mixture(case: Case) -> Contender:
    scaler = StandardScaler().fit(case.x)
    x = scaler.transform(case.x)
    fits = (GaussianMixture(parts, tol=1e-5, max_iter=2000, random_state=0).fit(x) for parts in range(1, 9))
    fitted = min(fits, key=lambda it: it.bic(x))
    body = f"float parts[{fitted.n_components}]; model_score(x, 1, parts, &y);"
    return peer(
        "emlearn Gaussian mixture",
        f"{fitted.n_components} parts",
        Code("float", 1, "float", body, _converted(fitted)),
        scaler.transform,
        lambda log_pdf: log_pdf - np.log(scaler.scale_[0]),
    )
