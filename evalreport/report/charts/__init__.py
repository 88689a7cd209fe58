"""Chart functions: plain values in, an Altair chart out. Only drawing imports them."""
