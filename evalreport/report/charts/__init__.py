"""Charts: `kinds` describes them, `catalogue` plots them in Vega-Lite, and `drawing` draws them."""
