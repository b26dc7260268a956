"""`./dev bench`: measures tarn beside DuckDB. docs/benchmarks.md describes the method."""
