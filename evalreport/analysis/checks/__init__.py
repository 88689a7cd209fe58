"""How checks run, and the checks that belong to no topic."""
