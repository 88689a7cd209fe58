import os

from sklearn.neighbors import KNeighborsClassifier


def make():
    return KNeighborsClassifier(int(os.environ["K"]))
