"""dedupe and Splink on the sets of benchmarks.matching.few_answers. Each runs in its own environment."""

from pathlib import Path

MEASURED = Path(__file__).with_name("measured.json")
