"""One score over a study's datasets: how it is made, its verdicts, and its decision."""
