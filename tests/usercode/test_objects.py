"""An object's hash changes with all that its code uses, and with nothing else."""

import pickle

import cloudpickle
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from evalreport.usercode.objects import hold, hold_table

SOURCE = """
class Step:
    def transform(self, x):
        return helper(x)

def helper(x):
    return [USED for _ in x]
"""
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.binary(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


def defined(used, *, unused=None, source=SOURCE, file="<cell>"):
    """The class as a notebook's cell would define it."""
    names = {"__name__": "__main__", "USED": used, "UNUSED": unused}
    exec(compile(source, file, "exec"), names)
    return names["Step"]


@given(VALUES, VALUES)
def test_two_hashes_are_equal_only_if_the_variables_that_the_code_uses_are(first, second):
    if hold(defined(first)).hash == hold(defined(second)).hash:
        assert repr(first) == repr(second)


@given(VALUES, VALUES)
def test_the_cell_its_lines_and_other_variables_change_no_hash(used, unused):
    again = defined(used, unused=unused, source=f"\n\n{SOURCE}", file="<another cell>")
    assert hold(defined(used)).hash == hold(again).hash is not None


def test_an_edit_to_a_helper_changes_the_hash():
    edited = SOURCE.replace("in x]", "in x[1:]]")
    assert hold(defined(1)).hash != hold(defined(1, source=edited)).hash


def test_a_worker_gets_the_variables_as_they_were_when_the_object_was_taken():
    used = [1]
    held = hold(lambda: used[0])
    used[0] = 2
    assert pickle.loads(pickle.dumps(held)).value() == 1
    assert held.has_changed()
    assert not cloudpickle.list_registry_pickle_by_value()


def test_a_tables_hash_follows_its_cells_dtypes_labels_and_index():
    table = pd.DataFrame({"a": pd.Series([1, 2], dtype=object)})
    others = [table.astype(str), table.astype(int), table.set_axis([1, 0]), table.add_suffix("b")]
    assert len({hold_table(frame).hash for frame in (table, table.copy(), *others)}) == 5
