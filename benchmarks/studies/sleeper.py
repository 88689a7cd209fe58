"""An estimator whose fit takes time and no CPU, so that two cores can stand in for a cluster."""

import time
from typing import Any

from sklearn.dummy import DummyClassifier

SECONDS = 0.5


class Sleeper(DummyClassifier):  # type: ignore[misc]
    def fit(self, x: Any, y: Any) -> Any:
        time.sleep(SECONDS)
        return super().fit(x, y)
