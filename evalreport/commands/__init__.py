"""The implementation of every command except `build`, without argument parsing or printing."""
