"""scikit-learn estimators over the jobs."""
