"""The account of what opening understood, and the options that overrule it."""

import headrace as hr
import numpy as np
import pytest


def test_the_account_is_data_and_text(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.eye(3), y=[0, 1, 1], age=[3, 4, 5])
    dataset = hr.open(tmp_path / "a.npz")
    account = hr.account(dataset[:2])
    assert (account.format, account.target, account.examples) == ("npy", "y", 2)
    assert account.schema == dataset.schema
    assert [passed.what for passed in account.passed_over] == ["the array 'age'"]
    assert "passed over the array 'age'; target= reads" in str(account)
    assert hr.inspect(dataset).account == hr.account(dataset)


def test_options_overrule_what_is_found(tmp_path):
    np.save(tmp_path / "x.npy", np.eye(2))
    np.save(tmp_path / "y.npy", [1, 2])
    named = hr.open(tmp_path, format="npy", classes=["ant", "bee"], first_label=1)
    assert (hr.labels(named).tolist(), hr.account(named).first_label) == ([0, 1], 1)
    quantities = hr.NpyDataset(tmp_path / "x.npy", tmp_path / "y.npy", task="regression")
    assert hr.labels(quantities).dtype == np.float32

    for name in ["00000/1.jpg", "00001/2.jpg"]:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    with pytest.raises(hr.DataError, match="numbered as shards"):
        hr.ImageFolder(tmp_path)
    assert hr.labels(hr.ImageFolder(tmp_path, task="classes")).tolist() == [0, 1]
