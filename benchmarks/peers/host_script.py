"""What a job's time is compared with: fit scikit-learn's network to a log's last column, and convert it.

python host_script.py regressor|classifier LOG FIRST_INPUT
"""

import sys

import emlearn
import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale

if __name__ == "__main__":
    kind, log, first_input = sys.argv[1:]
    rows = np.loadtxt(log, delimiter=",", skiprows=1)
    x, y = scale(rows[:, int(first_input) : -1]), rows[:, -1]
    if kind == "regressor":
        network = MLPRegressor(hidden_layer_sizes=(16,), random_state=0).fit(x, scale(y))
    else:
        network = MLPClassifier((16,), random_state=0).fit(x, y)
    emlearn.convert(network, return_type=kind).save(name="network", file="network.h")
