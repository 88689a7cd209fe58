from sklearn.compose import make_column_selector as sel
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def make():
    return make_pipeline(
        make_column_transformer(
            (StandardScaler(), sel(dtype_include="number")),
            (OneHotEncoder(), sel(dtype_include=["object", "string"])),
        ),
        LogisticRegression(),
    )
