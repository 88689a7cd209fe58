import pytest

from evalreport import InputError
from evalreport.core import limits
from evalreport.site.index import check_templates, render_index
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn
from tests.site.pictures import address, png

EXTENDS = '{% extends "base.html" %}\n'


def pages_with(folder):
    results = factory.study(d=factory.dataset())
    pages = render_study(results, undrawn, folder)
    pages |= render_index([results], folder)
    return {path: page for path, page in pages.items() if path.endswith(".html")}


def refusal(folder, action=check_templates):
    with pytest.raises(InputError) as refused:
        action(folder)
    return str(refused.value).removeprefix(str(folder)).lstrip("/")


def test_the_three_blocks_reach_every_page_and_navigation_stays(tmp_path):
    (tmp_path / "style.css").write_text(":root { --accent: teal }")
    (tmp_path / "base.html").write_text(
        EXTENDS + '{% block head %}<style>{% include "style.css" %}</style>{% endblock %}'
        "{% block header %}Acme{% endblock %}"
        "{% block footer %}Internal. {{ super() }}{% endblock %}"
    )
    plain = pages_with(None)
    for path, page in pages_with(tmp_path).items():
        assert page == (
            plain[path]
            .replace("</head>", "<style>:root { --accent: teal }</style></head>")
            .replace('<span class="brand">Model evaluation</span>', "Acme")
            .replace("<p>Made with", "Internal. <p>Made with")
        )
    assert 'aria-label="Breadcrumb"' in plain["demo/d/m0.html"]


def test_an_edited_template_is_read_again(tmp_path):
    for word in ("Before", "After"):
        (tmp_path / "base.html").write_text(
            EXTENDS + "{% block footer %}" + word + "{% endblock %}"
        )
        assert word in render_index([], tmp_path)["index.html"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{% block head %}\n{{ 1 + }}{% endblock %}", "base.html: line 3: unexpected"),
        ("{% block head %}\n\n{{ tema }}{% endblock %}", "base.html: line 4: 'tema' is undefined"),
        ("{% block head %}{{ 1 | nope }}{% endblock %}", "base.html: line 2: No filter named"),
        ("{% block head %}{{ 1 / 0 }}{% endblock %}", "base.html: line 2: division by zero"),
        ("{% block foter %}{% endblock %}", 'base.html: line 2: The block "foter" cannot be'),
        ("{% block main %}{% endblock %}", 'base.html: line 2: The block "main" cannot be'),
        ('{% block head %}{% include "no" %}{% endblock %}', "base.html: line 2: There is no file"),
        ('{% block head %}{% include "bad" %}{% endblock %}', "bad: line 2: Expected an"),
    ],
)
def test_a_faulty_template_is_refused_with_its_file_and_line(tmp_path, body, expected):
    (tmp_path / "bad").write_text("\n{% if %}")
    (tmp_path / "base.html").write_text(EXTENDS + body)
    assert refusal(tmp_path).startswith(expected)


def test_a_folder_needs_a_base_that_extends_ours(tmp_path):
    assert "is not a folder" in refusal(tmp_path / "missing")
    assert refusal(tmp_path).startswith("base.html: cannot be read")
    (tmp_path / "base.html").write_bytes(b"caf\xe9")
    assert refusal(tmp_path).startswith("base.html: is not UTF-8")
    (tmp_path / "base.html").write_text("<html>{% block head %}{% endblock %}</html>")
    assert refusal(tmp_path) == 'base.html: line 1: Begin with {% extends "base.html" %}.'


def test_a_fault_that_only_a_study_page_meets_is_named_too(tmp_path):
    block = "{% block head %}{{ results.nope if results is defined }}{% endblock %}"
    (tmp_path / "base.html").write_text(EXTENDS + block)
    assert refusal(tmp_path, pages_with).startswith("base.html: line 2: ")


def header(folder, markup):
    (folder / "base.html").write_text(EXTENDS + "{% block header %}\n" + markup + "{% endblock %}")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("<IMG alt='a > b' SRC=a.png>", '<img alt="a &gt; b" src="@">'),
        (
            '<![ x ]>&amp\r\n<P Class=a><img hidden src="a.png"/>',
            '<![ x ]>&amp\n<P Class=a><img hidden src="@"/>',
        ),
        ("<img src=\"{{ 'a' }}.png?v=2\">", '<img src="@">'),
        ('<source srcset="a.png, ./a.png 2x">', '<source srcset="@, @ 2x">'),
        ('<link href="a.png" rel="shortcut icon">', '<link href="@" rel="shortcut icon">'),
        ("<p style=\"background: url('a.png')\">", '<p style="background: url(@)">'),
        ('<style>{% include "css/a.css" %}</style>', "<style>p { background: url(@) }</style>"),
        ('<!-- <img src="no.png"> --><script>"<img src=no.png>"</script> url(no.png)', None),
        ('<img src="https://example.org/a.png"><path style="fill: url(#shade)"/>', None),
    ],
)
def test_a_templates_images_are_embedded_and_all_else_is_left(tmp_path, written, expected):
    (tmp_path / "a.png").write_bytes(png())
    (tmp_path / "css").mkdir()
    (tmp_path / "css/a.css").write_text('p { background: url("a.png") }')
    header(tmp_path, written)
    assert check_templates(tmp_path) == []
    page = render_index([], tmp_path)["index.html"]
    assert (expected or written).replace("@", address(png())) in page


def test_a_bad_image_is_refused_at_once_even_if_only_a_studys_page_shows_it(tmp_path):
    (folder := tmp_path / "t").mkdir()
    (tmp_path / "out.png").write_bytes(png())
    header(folder, '{% if results is defined %}\n<img src="../out.png">{% endif %}')
    assert refusal(folder).startswith('base.html: line 4: the image "../out.png" leads outside')
    header(folder, '<img{% if results is defined %} id="a"{% endif %} {# #}src="../out.png">')
    assert refusal(folder).startswith('base.html: line 3: the image "../out.png" leads outside')
    header(
        folder, "{% if results is defined %}<style>\n\np { x: url(../out.png) }</style>{% endif %}"
    )
    assert refusal(folder).startswith('base.html: line 5: the image "../out.png" leads outside')
    header(folder, "<img src=\"{{ '../out.png' }}\">")
    assert "leads outside the templates' folder" in refusal(folder)
    (folder / "a.png").write_bytes(png(size=limits.IMAGE_BYTES))
    header(folder, '<img src="a.png">' * 6)
    assert "past the limit of 10,000,000" in refusal(folder)


def test_a_templates_link_to_a_file_gets_a_warning_and_home_gets_none(tmp_path):
    links = '<a href="{{ home }}"><a href="https://example.org"><a href="#top">'
    header(tmp_path, links + '\n<a href="../index.html">')
    (warning,) = check_templates(tmp_path)
    assert 'base.html: line 4: the link "../index.html" will be dead in report.html' in warning
