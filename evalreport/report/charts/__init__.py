"""Charts: `kinds` and `xy` describe them, and `drawing` turns them into Vega-Lite and SVG."""
