"""A traceback goes to a terminal, so no name in it may steer one."""

import headrace as hr
import pytest


def test_a_name_in_an_error_is_spelled_out(tmp_path):
    with pytest.raises(hr.IoError) as raised:
        hr.open(tmp_path / "two\nlines\x1b[2J\udcff")
    assert r"two\x0alines\x1b[2J\xff: cannot open" in str(raised.value)


def test_a_slip_in_pipeline_text_keeps_its_pointer():
    with pytest.raises(hr.UsageError) as raised:
        hr.parse_pipeline("flatten | flaten")
    assert str(raised.value).splitlines()[1:] == ["  flatten | flaten", " " * 12 + "^"]
