"""The stages of a build: loading studies, evaluating them and rendering their site."""
