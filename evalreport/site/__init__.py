"""What is made of the results: pages, the one-file report, a paper's files and a diff."""
