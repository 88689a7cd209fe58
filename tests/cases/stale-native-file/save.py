import sys

import pandas as pd
import xgboost

t = pd.read_csv("data.csv")
xgboost.XGBClassifier(n_estimators=2, max_depth=1, n_jobs=1).fit(
    t[["a", "b"]].values, t.y == sys.argv[1]
).save_model("model.json")
