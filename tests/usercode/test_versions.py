from evalreport.usercode import versions


def test_a_requirement_counts_unless_it_is_for_an_extra(monkeypatch):
    needs = {
        "mine": ["pydantic-extra-types>=2", "plots; extra == 'plot'", 'old; python_version > "3"']
    }
    monkeypatch.setattr(versions, "_providers", list)
    monkeypatch.setattr(versions, "version", lambda name: "1")
    monkeypatch.setattr(versions.metadata, "requires", needs.get)

    counted = versions.environment.__wrapped__(frozenset({"mine"}))

    assert counted.keys() & {"pydantic-extra-types", "plots", "old"} == {
        "pydantic-extra-types",
        "old",
    }
