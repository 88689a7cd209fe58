import pytest

from evalreport.data.io.paths import files_at, would_match

FILES = ["x.csv", "x.txt", "d/x.csv", "d/a/x.csv", "d/a/y.txt", "d/a/b/x.csv", "d/b/a/x.csv"]


@pytest.mark.parametrize(
    "glob", ["*.csv", "d/**/*.csv", "d/*/*.csv", "**/a/x.*", "d/**", "d/[ab]/?.csv"]
)
def test_a_glob_would_match_just_the_files_that_it_does_once_they_exist(tmp_path, glob):
    root = tmp_path / "runs [1]"
    root.mkdir()
    files = [root / name for name in FILES]
    foreseen = {file for file in files if would_match(root / glob, file)}
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()

    assert foreseen == set(files_at(root / glob)) != set()
