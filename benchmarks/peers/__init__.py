"""gnembed beside what an engineer would use instead. docs/benchmarks.md has the method."""
