"""One value from several sensors."""
