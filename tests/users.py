"""Tests as another user, whose own cache is in a folder of the test's."""


def user_with(folder):
    """The environment variables that put the user's cache there, on Windows too."""
    return dict.fromkeys(["XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"], str(folder))


def become(monkeypatch, folder):
    for name, value in user_with(folder).items():
        monkeypatch.setenv(name, value)
