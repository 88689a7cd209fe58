"""The scores over earlier builds, which `--history` records."""
