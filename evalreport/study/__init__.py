"""TOML to Study: the schema, its error messages, and estimators from names."""
