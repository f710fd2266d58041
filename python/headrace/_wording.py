"""Puts the library's errors and advice into Python's words.

The library names an option by the command's flag, as in `--cache 1G`. All of its errors, advice and
remedies pass through `in_python` as they leave C++. A front with other names for some arguments
passes that through `renamed`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class _Argument:
    """What Python has for a flag. `values` matches those that a message may put after the flag."""

    spelling: str
    values: str = "(?!)"


_SIZE = r"\d+[KMGT]\b"
_NUMBER = r"\d+\b"
_ANSWER = r"(?:yes or no|yes|no)\b"
_ANSWERS = {"yes": "True", "no": "False", "yes or no": "True or False"}

ARGUMENTS = {
    "--accept-damage": _Argument("accept_damage(dataset)"),
    "--allow-sorted": _Argument("allow_sorted=True"),
    "--allow-unknown-words": _Argument("allow_unknown_words=True"),
    "--batch-size": _Argument("batch_size=", _NUMBER),
    "--block-shuffle": _Argument("BlockShuffledScheme"),
    "--cache": _Argument("cache_bytes=", _SIZE),
    "--classes": _Argument("classes="),
    "--day-first": _Argument("day_first=", _ANSWER),
    "--decimal-mark": _Argument("decimal_mark=", "[.,]"),
    "--disk-cache": _Argument("disk_cache=", _SIZE),
    "--disk-cache-folder": _Argument("DiskCacheOptions(bytes, folder)"),
    "--encoding": _Argument("encoding=", r"[A-Z][A-Z\d-]+"),
    "--first-label": _Argument("first_label="),
    "--format": _Argument("format=", r"(?:captions|masks|table|voc|yolo)\b"),
    "--header": _Argument("has_header=", _ANSWER),
    "--jpeg-quality": _Argument("jpeg_quality=", _NUMBER),
    "--memory-budget": _Argument("memory_budget=", _SIZE),
    "--missing": _Argument("missing="),
    "--on-error": _Argument("on_error=", r"skip\b"),
    "--out": _Argument("folder="),
    "--overwrite": _Argument("overwrite=True"),
    "--path-column": _Argument("path_column="),
    "--patience": _Argument("patience"),
    "--quotes": _Argument("has_quotes=", _ANSWER),
    "--resume": _Argument("resume=True"),
    "--root": _Argument("root="),
    "--separator": _Argument("separator="),
    "--skip-totals": _Argument("skip_totals=", _ANSWER),
    "--split": _Argument("split="),
    "--target": _Argument("target=", r"(?:coarse|fine)\b"),
    "--task": _Argument("task=", r"(?:classes|none|regression|tags)\b"),
    "--text-column": _Argument("text_columns="),
    "--usual-missing": _Argument("usual_missing=", _ANSWER),
    "--valid-fraction": _Argument("valid_fraction"),
    "--valid-pipeline": _Argument("valid_pipeline"),
    "--valid-subset": _Argument("valid_subset"),
    "--workers": _Argument("workers=", _NUMBER),
    "headrace index": _Argument("index_shards"),
    "headrace pack --shuffle": _Argument("pack(dataset, path, shuffle=True)"),
}

# What may be the user's text, and so stays as it is: the place that starts an error, the message of
# a reader's own error, and whatever is quoted.
_USERS_TEXT = r"^.* \(raised at .*:\d+\)|^(?:\w+://|[^:]*/).*?: |(?<!\w)'.*?'(?!\w)"
_FLAGS = "|".join(f"({flag}(?: (?:{each.values}))?)" for flag, each in ARGUMENTS.items())
_MENTION = re.compile(rf"{_USERS_TEXT}|(?<![^ (`])(?:{_FLAGS})(?:=|(?![\w/-]|\.\w))")


def in_python(text: str) -> str:
    """`text` with Python's arguments in place of flags."""

    def spell(mention: re.Match[str]) -> str:
        if mention.lastindex is None:
            return mention[0]
        flag, argument = list(ARGUMENTS.items())[mention.lastindex - 1]
        value = mention[mention.lastindex][len(flag) + 1 :]
        if mention.string.startswith(":", mention.end()):
            return argument.spelling.removesuffix("=")
        if value and not value.isdigit():
            value = _ANSWERS.get(value, f'"{value}"')
        return argument.spelling + value

    # Further lines quote pipeline text.
    line, line_break, rest = text.partition("\n")
    return _MENTION.sub(spell, line) + line_break + rest


def renamed(text: str, names: Mapping[str, str]) -> str:
    """What `in_python` gave, with a front's `names` for arguments, such as `num_workers`."""
    mention = rf"^\w+(?=: )|{_USERS_TEXT}|(?<![^ (`])\w+(?==)"
    return re.sub(mention, lambda found: names.get(found[0], found[0]), text)
