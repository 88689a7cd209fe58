"""The methods paragraph, for the pages and for a paper: what a study did, with the sources."""
