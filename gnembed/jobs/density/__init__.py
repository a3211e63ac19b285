"""The pdf, cdf and anomalies of one reading."""
