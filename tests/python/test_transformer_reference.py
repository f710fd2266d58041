"""What C++, Python, pipeline text and the manual say of the transformers must agree."""

import doctest
import re

import headrace as hr
import pytest
from headrace import _core
from headrace.fuel import transformers
from headrace.fuel.transformers import image
from support import CHECKOUT

HEADERS = "".join(path.read_text() for path in CHECKOUT.glob("include/headrace/*.h"))
CODE = re.sub(r"//.*", "", HEADERS)
CLASSES = [each for each in _core.describe_transformers() if each[0] != "recipe"]


def names_in_cpp(class_name):
    """The parameters of its constructors, with the members of a struct in place of that struct."""
    body = re.search(rf"class {class_name} : public Transformer {{(.*?)\n}};", CODE, re.DOTALL)[1]
    names = set()
    for kind, name in re.findall(r"(\w+)>*&? (\w+)(?: = {})?[,)]", body):
        if kind.endswith("Options") or kind == "TargetScale":
            members = re.search(rf"struct {kind} {{(.*?)\n}};", CODE, re.DOTALL)[1]
            names.update(re.findall(r" (\w+)(?:{.*}| = .*);", members))
        else:
            names.add(name)
    return names


def test_options_have_the_same_names_in_cpp_as_in_text():
    # Rename takes one map where text has two lists.
    for _, class_name, *_, forms in (each for each in CLASSES if each[0] != "rename"):
        assert names_in_cpp(class_name) == {option[0] for form in forms for option in form}


def test_each_docstrings_example_is_the_pipeline_that_the_reference_shows_as_text():
    for _, class_name, _, _, example, _ in CLASSES:
        (shown,) = doctest.DocTestParser().get_examples(getattr(hr, class_name).__doc__)
        names = {"hr": hr}
        exec(shown.source, names)
        assert str(names["pipeline"]) == str(hr.parse_pipeline(example))


@pytest.mark.parametrize("column", ["Headrace", "Fuel"])
def test_the_names_in_the_table_of_equivalents_exist(column):

    lines = (CHECKOUT / "docs/equivalents.md").read_text().splitlines()
    headings, *rows = (line.split("|") for line in lines if line.startswith("| "))
    cells = (row[headings.index(f" {column} ")] for row in rows)
    names = set(re.findall(r"`(\w+)`", "".join(cells)))
    assert names
    assert names <= set(
        hr.__all__ if column == "Headrace" else transformers.__all__ + image.__all__
    )
