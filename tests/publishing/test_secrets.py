import re
from functools import partial
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st

from evalreport.core.toml import toml
from evalreport.inputs.variables import Variables
from evalreport.publishing.secrets import Secrets, is_secret_name
from evalreport.publishing.source import published_source
from evalreport.usercode.source import settings_text
from evalreport.usercode.trace import ALL, Trace, Variable


def test_secrets_are_known_by_their_names():
    secret = """password db_passwd PGPASSWORD api_key apiKey X-Api-Key key hf_token accessToken
        client_secret aws_secret_access_key Authorization credentials_file pwd KEY_B auth pat"""
    innocent = """token_pattern max_tokens tokenizer passes passthrough author keyword monkey
        sort_key pad_token api_key_env key_column alpha sigma n_jobs"""
    assert all(map(is_secret_name, secret.split()))
    assert not any(map(is_secret_name, innocent.split()))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("postgresql+psycopg://me:p@s/s#1@db:5432/x", "postgresql+psycopg://***@db:5432/x"),
        ("https://ghp_abc@host.invalid/a.csv?sig=1&b=2", "https://***@host.invalid/a.csv?***"),
        ("https://host.invalid/@team/a.csv", "https://host.invalid/@team/a.csv"),
        ("me:pw@tcp(db:3306)/x", "***@tcp(db:3306)/x"),
        ("Server=db;Uid=me;Pwd={a;b};Port=1", "Server=db;Uid=me;Pwd=***;Port=1"),
        ("host=db password=abc port=1", "host=db password=*** port=1"),
        ("C(auth=('me', 'p)w'), token=None, k=3)", "C(auth=***, token=None, k=3)"),
        ("C(token='a '\n  'b', k=3)", "C(token='***', k=3)"),
        ("C(inner=D(headers={'X-Key': 'a'}))", "C(inner=D(headers={'X-Key': '***'}))"),
        ("C(file=PosixPath('/home/me/My Files/a.bin'))", "C(file=PosixPath('…/a.bin'))"),
        ("C(file='C:\\\\Users\\\\me\\\\a.bin')", "C(file='…/a.bin')"),
        ("\\\\server\\share\\a.csv", "…/a.csv"),
        ("sqlite:////home/me/a.db", "sqlite:///…/a.db"),
        ("scott/tiger@db:1521/orcl", "***@db:1521/orcl"),
        ("team/model@v2", "team/model@v2"),
        ("run --password abc --fast", "run --password *** --fast"),
        ("['run', '--api-key', 'abc', '-v']", "['run', '--api-key', '***', '-v']"),
        (
            "[('Authorization', 'abc'), ('token', 'text')]",
            "[('Authorization', '***'), ('token', 'text')]",
        ),
        ("sent Bearer abcdefgh and sk-0123456789abcdefg", "sent Bearer *** and ***"),
        ("https://hooks.slack.com/services/T0/B0/abc", "https://hooks.slack.com/services/***"),
        ("Authorization: Basic abc", "Authorization: ***"),
        ("Give one token: yes or no. See /docs/faq.", "Give one token: yes or no. See /docs/faq."),
        ("~/clients/acme/a.csv", "…/a.csv"),
        ("../../../home/me/a.csv", "…/a.csv"),
        ("../data/a.csv", "../data/a.csv"),
        ("data/raw/a.csv", "data/raw/a.csv"),
        ("C(token_pattern='(?u)\\\\b\\\\w+\\\\b')", "C(token_pattern='(?u)\\\\b\\\\w+\\\\b')"),
    ],
)
def test_code_loses_passwords_users_queries_and_folders(text, masked):
    assert Secrets().code(text) == masked


def test_the_environments_values_are_masked_but_for_plain_switches():
    environment = {"TENANT": "acme", "K": "25", "DEBUG": "True", "PIN": "77", "ACCOUNT": "123456"}
    secrets = Secrets.of(Path("study"), environment)
    printed = "C(a='acme', b='acmes', k=25, c=True, d=77, e=0.77)"
    assert secrets.code(printed) == "C(a='***', b='acmes', k=25, c=True, d=***, e=0.77)"
    assert secrets.parameters({"a": ["acme"], "n": 123456, "k": 25}) == {
        "a": ["***"],
        "n": "***",
        "k": 25,
    }


def test_authors_addresses_and_names_like_a_secrets_stay():
    source = """\
description = "See https://host.invalid/d?id=61 # and this"
[datasets.token]
target = "password"
where = { key = "a" }
[models.params]
card.summary = '''
# A heading
'''
estimator = "Ridge"
"""
    assert published_source(source, Secrets()) == source


def test_a_value_is_masked_only_where_it_is_a_secret():
    source = """\
datasets.d = { features = ["age"], evaluation.split.folds = 5 }
[models.m]
params = { key = "age", pin = 5, args = ["--token", "abc", "--fast"] }
"""
    masked = source.replace('key = "age"', 'key = "***"').replace("pin = 5", 'pin = "***"')
    assert published_source(source, Secrets()) == masked.replace("abc", "***")


@given(
    secret=st.text(st.characters(codec="utf-8"), min_size=1).map("zq".__add__)
    | st.integers(10, 2**62),
    comment=st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_the_published_source_is_the_same_study_but_for_its_secrets(secret, comment, ending):
    lines = [
        f"#{comment}",
        f'title = """a "#" b""" #{comment}',
        "[models.m.params.auth]",
        f"2nd = [{toml(secret)},  #{comment}",
        "]",
        "[models.m.search.grid]",
        f"\"api key\" = [{toml(secret)}, 'None']",
        "depth = [1, -2.5e3, 2024-01-01, 07:00:00]",
    ]
    source = ending.join(lines)
    expected = tomli.loads(source.replace(f"[{toml(secret)},", '["***",'))
    published = published_source(source, Secrets())
    assert tomli.loads(published) == expected
    assert published.count("#") == 1


def test_a_placeholder_is_masked_as_a_key_and_in_messages_but_not_in_a_prompt():
    params = {"api_key": "ollama", "model": "ollama/llama3", "prompt": "Ask ollama."}
    secrets = Secrets().learning(params)
    assert secrets.parameters(params) == params | {"api_key": "***"}
    assert secrets.in_messages.code("bad ollama") == "bad ***"


def withheld(text, texts=None, environment=None):
    secrets = Secrets.of(Path("/work"), environment or {}).learning_files(texts or {})
    return secrets.in_messages.code(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.toml", 'api_keys = [\n  "first1",\n  "KEY",  # spare\n]\nmodel = "tree-7"'),
        ("c.toml", 'api_keys = [\n"first1",\n"KEY",\n]\nmodel = "tree-7"'),
        ("c.toml", 'token = """\nKEY\n"""\nmodel = "tree-7"'),
        ("c.toml", '[credentials]\nvendor = "KEY"\n\n[fit]\nmodel = "tree-7"'),
        ("c.toml", '[secrets]  # not in git\nvendor = "KEY"\n[fit] # ours\nmodel = "tree-7"'),
        ("c.toml", '[tool."my app".secrets]\nvendor = "KEY"'),
        ("c.ini", "[credentials] ; ours\r\nvendor: KEY\r\n"),
        ("c.yaml", "token: >-\n  KEY\nmodel: tree-7"),
        ("c.yaml", "service:\n  keys:\n  - KEY # spare\n  model: tree-7"),
        ("c.yaml", "secrets:\n  vendor: KEY\n  retries: 3\nmodel: tree-7"),
        ("c.json", '{\n "auth": {\n  "vendor":"KEY"\n },\n "model": "tree-7"\n}'),
        ("c.ini", "[service]\nkeys = first1\n  KEY\nmodel = tree-7"),
        (".env", 'PRIVATE_KEY="-----BEGIN KEY-----\nKEY\n-----END KEY-----"\nMODEL=tree-7'),
        ("api_key.txt", "KEY\n"),
        ("vendor.key", "KEY"),
        (".token", "KEY"),
        ("secrets/vendor", "KEY\n"),
        ("c.yaml", "env:\n- name: API_KEY\n  value: KEY\n- name: MODEL\n  value: tree-7"),
        ("secrets.toml", 'vendor = "KEY"'),
    ],
)
@pytest.mark.parametrize("key", ["Zq09aa", "Zq09aaBB/cc+DD77==", "Zq09aaBBccDD7=", "hunter"])
def test_a_value_is_secret_under_a_secrets_name_in_any_layout(name, text, key):
    text = re.sub("(?<!BEGIN )(?<!END )(?<!_)KEY", key, text)
    assert withheld(f"{key} fails 3 of tree-7", {f"/work/{name}": text}) == "*** fails 3 of tree-7"


def test_a_file_with_no_secrets_name_gives_no_secret():
    texts = {"/work/tokens.txt": "Zq09aa", "/work/prompt.md": "Key:\nSay what tree-7 does.\nZq09aa"}
    texts["/work/auth/c.yaml"] = "model: tree-7"
    assert withheld("Zq09aa: Say what tree-7 does.", texts) == "Zq09aa: Say what tree-7 does."


@pytest.mark.parametrize("spell", [quote, quote_plus, partial(quote, safe="")])
def test_a_secret_is_known_as_an_address_spells_it(spell):
    key = "Zq06aa+B /cc=="
    assert withheld(f"no {spell(key)}!", environment={"SERVICE": key}) == "no ***!"


@pytest.mark.parametrize(
    ("name", "text"),
    [("api_key.txt", "Zq09aa"), ("c.ini", "[secrets]\nv = Zq09aa"), ("c.yaml", "keys:\n - Zq09aa")],
)
def test_a_file_as_windows_saves_it_gives_its_secret(tmp_path, name, text):
    (file := tmp_path / name).write_text(f"{text}\n", encoding="utf-8-sig", newline="\r\n")
    assert withheld("bad Zq09aa", {str(file): settings_text(str(file))}) == "bad ***"


@pytest.mark.parametrize(
    "word",
    [
        "webhook",
        "jwt",
        "pat",
        "cookie",
        "bearer",
        "sas",
        "sig",
        "signature",
        "pin",
        "pw",
        "login",
        "key",
    ],
)
def test_a_secret_that_a_library_meets_in_a_scan_of_the_environment_is_known(monkeypatch, word):
    name = f"VENDOR_{word.upper()}"
    monkeypatch.setenv(name, "s3cret-value")
    monkeypatch.setenv("VENDOR_REGION", "north")
    monkeypatch.setenv(f"USE_{name}", "0")
    trace = Trace()
    trace.variables.add(Variable("library", ALL, None))

    values = Variables(trace, (), (), {}).values()

    assert is_secret_name(name)
    assert values[name] == "s3cret-value"
    assert not values.keys() & {"VENDOR_REGION", f"USE_{name}"}
