"""The one type in which cells are held as text, on any version of pandas."""

import numpy as np
import pandas as pd

# Arrow's strings with NaN for missing, so that comparisons give plain booleans. pandas 3 calls
# this "str", but to pandas 2 that means Python's objects, with "nan" for missing.
try:
    TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
except TypeError:
    TEXT = pd.StringDtype("pyarrow_numpy")  # Its name in pandas 2.2.
