"""Operating points: what each threshold catches and costs, gains, and net benefit."""
