"""A calibration curve or soft sensor."""
