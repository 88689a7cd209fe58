"""Learning curves and overfitting: whether more rows or a simpler model would help."""
