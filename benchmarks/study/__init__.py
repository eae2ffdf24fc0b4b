"""Both papers' claims, put to the test: `python -m benchmarks.study FOLDER`. See docs/papers.md."""
