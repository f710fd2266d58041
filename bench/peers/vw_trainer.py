"""file-ftrl in Vowpal Wabbit, whose own parser and learner each run on a thread, without Python.

usage: PYTHON vw_trainer.py FOLDER text|binary INTERACTION...
FOLDER has train.vw and test.vw. The binary form is Vowpal Wabbit's cache, made off the clock.
"""

import sys
import tempfile
import time
from pathlib import Path

import vowpalwabbit
from peer import report

FTRL = ["--ftrl", "--ftrl_alpha=0.1", "--ftrl_beta=1", "--l1=1", "--bit_precision=18"]


def run(*arguments: object) -> tuple[float, float]:
    """Returns the number of examples, and their mean loss."""
    words = ["--quiet", "--loss_function=logistic", *map(str, arguments)]
    with vowpalwabbit.Workspace(arg_list=words) as workspace:
        examples = workspace.get_weighted_examples()
        return examples, workspace.get_sum_loss() / examples


def main(folder: Path, form: str, interactions: list[str]) -> None:
    data = [f"--data={folder}/train.vw"]
    if form == "binary":
        cache = folder / "train.cache"
        data.append(f"--cache_file={cache}")
        if not cache.exists():
            run(*data)
    crosses = [f"--interactions={names}" for names in interactions]
    with tempfile.NamedTemporaryFile() as model:
        start = time.perf_counter()
        examples, _ = run(*data, *FTRL, *crosses, f"--final_regressor={model.name}")
        _, loss = run(f"--data={folder}/test.vw", "--testonly", f"--initial_regressor={model.name}")
        seconds = time.perf_counter() - start
    report(examples / seconds, vowpalwabbit.__version__, f"test loss {loss:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
