"""A seed that is refused leaves its target fuzzing little but the refusal."""

import subprocess
from pathlib import Path

import pytest
from seeds import BIN, write_seeds

DEEP_JSON = b"[" * 200_000 + b"]" * 200_000


def fuzz(*arguments):
    result = subprocess.run([BIN / "fuzz", *arguments], capture_output=True, timeout=240)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode(errors="replace").splitlines()


@pytest.mark.parametrize("target", fuzz())
def test_a_target_takes_its_seeds_and_refuses_nonsense(target, tmp_path):
    seeds = sorted(write_seeds(target, tmp_path).iterdir())
    nonsense = tmp_path / "nonsense"
    nonsense.write_bytes(b"\1\0\2 nonsense")
    outcomes = fuzz(f"--target={target}", *seeds, nonsense)
    assert outcomes[: len(seeds)] == [f"{seed}: taken" for seed in seeds]
    assert outcomes[len(seeds)].startswith(f"{nonsense}: refused: ")


@pytest.mark.parametrize(
    ("target", "old", "new"),
    [
        ("pack", b"cat/0.jpg", b"cat/9.jpg"),
        ("pack", b"abcdef", b"fedcba"),
        ("zip", b"abcdef", b"fedcba"),
        ("tar", b"dog/1.pgm", b"dog/9.pgm"),
        ("shard_index", b"a.txt", b"a.doc"),
        ("checkpoint", b"colour", b"flavor"),
    ],
)
def test_a_change_gets_past_the_checksums(target, old, new, tmp_path):
    seeds = [seed for seed in write_seeds(target, tmp_path).iterdir() if old in seed.read_bytes()]
    assert seeds
    for seed in seeds:
        seed.write_bytes(seed.read_bytes().replace(old, new))
    assert fuzz(f"--target={target}", *seeds) == [f"{seed}: taken" for seed in seeds]


def test_a_change_to_the_hdf5_seed_reaches_the_heaps_parser(tmp_path):
    (seed,) = write_seeds("hdf5", tmp_path).iterdir()
    seed.write_bytes(seed.read_bytes().replace(b"GCOL", b"GCOX"))
    assert fuzz("--target=hdf5", seed) == [f"{seed}: refused: every example is bad"]


def test_a_pack_may_name_columns_that_its_layout_lacks():
    pack = Path(__file__).with_name("findings") / "columns-outside-the-layout.hrp"
    assert fuzz("--target=pack", pack) == [f"{pack}: taken"]


@pytest.mark.parametrize("key", [b'"features": {', b'"permutation": ['])
def test_deeply_nested_metadata_of_arrow_is_refused(key, tmp_path):
    seed = next(
        seed for seed in write_seeds("arrow", tmp_path).iterdir() if key in seed.read_bytes()
    )
    name = b'"deep": ' if key.endswith(b"{") else b""
    seed.write_bytes(seed.read_bytes().replace(key, key + name + DEEP_JSON + b", "))
    assert fuzz("--target=arrow", seed)[0].endswith("its Arrow metadata nests over 256 deep")


def test_a_run_refuses_a_deeply_nested_state_from_other_ranks(tmp_path):
    state = b'{"deep": %s, "ranks": 2, "global_batch_size": 4}' % DEEP_JSON
    (tmp_path / "notes").write_bytes(b"loader_state=" + state)
    assert "refused: loader state: " in fuzz("--target=run_notes", tmp_path / "notes")[0]
