"""The stages of the pipeline on Kafka: `parse`, `count`, `rebuild` and `disambiguate`.

Each module's `work` wraps the same code that `learn` and `tag` call. Start at `parse`.
"""
