"""`headrace transformers`, which lists and explains what pipeline text can name."""

import json
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def described(headrace):
    return lambda *name: json.loads(headrace("transformers", *name, "--json").stdout)[
        "transformers"
    ]


def test_the_list_has_a_line_for_each_transformer_and_recipe_under_its_group(headrace, described):
    text = headrace("transformers").stdout
    groups = {block.split("\n")[0]: block for block in text.split("\n\n")}
    for each in described():
        line = rf"^  {each['name']} +{re.escape(each['summary'])}$"
        assert re.search(line, groups[each["group"]], re.MULTILINE)
    assert re.search(r"^    dino +DINO's", groups["Recipes"], re.MULTILINE)
    assert max(map(len, text.splitlines())) <= 100


def test_one_is_shown_with_its_rule_example_and_options(headrace):
    text = headrace("transformers", "random_resized_crop").stdout
    assert "After ten windows that do not fit" in text
    assert "\n    random_resized_crop(224, 224) | random_flip\n" in text
    assert "    height  (whole number; required)\n" in text
    assert "    scale = [0.08, 1]  (bounds)\n        The window's share of" in text
    assert "resample = bilinear  (one of nearest, bilinear, bicubic, lanczos)" in text
    assert headrace("transformers", "RandomResizedCrop").stdout == text


def test_a_long_rule_is_wrapped_without_losing_a_word(headrace, described):
    text = headrace("transformers", "declare").stdout
    assert max(map(len, text.splitlines())) <= 100
    rule = described("declare")[0]["details"].split("Its options mean")[0]
    assert " ".join(rule.split()) in " ".join(text.split())


def test_json_tells_required_options_from_unset_ones_and_has_every_form(described):
    (resize,) = described("resize")
    assert list(resize) == ["name", "class", "group", "summary", "details", "example", "options"]
    assert resize["details"].startswith("Call `resize(height, width)` or `resize(shorter_side)`.")
    defaults = [(option["name"], option["default"]) for option in resize["options"][:4]]
    assert defaults == [
        ("height", None),
        ("width", None),
        ("shorter_side", None),
        ("resample", "bilinear"),
    ]
    assert described("grayscale")[0]["options"][0] == {
        "name": "channels",
        "type": "whole number",
        "default": "",
    }


def test_a_recipe_is_shown_as_text_that_gives_the_same_batches(described, export, pets):
    training, _ = re.findall(r"^    (.*)$", described("timm")[0]["details"], re.MULTILINE)
    by_name, by_text = (export(pets, "--pipeline", text) for text in ["recipe(timm)", training])
    assert (by_name["features"] == by_text["features"]).all()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("flaten", "flatten"), ("colour_jitter", "color_jitter"), ("simcl", "simclr")],
)
def test_a_misspelt_name_gets_a_suggestion(headrace, typed, meant):
    assert f"did you mean '{meant}'" in headrace("transformers", typed, status=2).stderr


def test_the_details_show_all_of_the_manuals_pictures_and_no_others(described):
    shown = {
        path for each in described() for path in re.findall(r"!\[.+\]\((.+)\)", each["details"])
    }
    assert shown == {str(path.relative_to(DOCS)) for path in DOCS.glob("images/transformers/*")}
