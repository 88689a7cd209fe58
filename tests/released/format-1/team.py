from sklearn.linear_model import Ridge


def make_model(alpha):
    return Ridge(alpha=alpha)


def cost(y_true, y_pred, missed):
    return ((y_true == "yes") * missed * (1 - y_pred) + (y_true == "no") * y_pred).mean()
