"""UCI's Adult table (Becker and Kohavi, 1996), as the FTRL workloads take it.

Both sides hash 13 columns as words, and the three crosses of TensorFlow's Wide & Deep tutorial,
into 2^18 weights. The sampling weight, in column 2, is left out.
"""

import csv
from pathlib import Path

from harness.data import made_once
from harness.programs import export, pack

AGE, EDUCATION, OCCUPATION, COUNTRY = 0, 3, 6, 13
COLUMNS = [column for column in range(14) if column != 2]
CROSSES = [(EDUCATION, OCCUPATION), (AGE, EDUCATION, OCCUPATION), (COUNTRY, OCCUPATION)]
BUCKETS = 2**14


def listed(columns: list[int] | tuple[int, ...]) -> str:
    return "[" + ", ".join(f"c{column}" for column in columns) + "]"


PIPELINE = " | ".join(
    [
        f"hash_buckets({listed(COLUMNS)}, {BUCKETS - 1}, into=wide)",
        *(f"cross({listed(cross)}, {BUCKETS})" for cross in CROSSES),
        "filter_sources([wide, targets])",
    ]
)

# Vowpal Wabbit crosses namespaces, and pays for each one. So only crossed columns get their own.
NAMESPACES = {AGE: "a", EDUCATION: "e", OCCUPATION: "o", COUNTRY: "c"}
INTERACTIONS = ["".join(NAMESPACES[column] for column in cross) for cross in CROSSES]


def records(path: Path) -> list[list[str]]:
    with path.open() as file:
        return [row for row in csv.reader(file, skipinitialspace=True) if len(row) == 15]


def vw_line(row: list[str]) -> str:
    label = 1 if row[-1].startswith(">") else -1
    crossed = " ".join(f"|{name} {row[column]}" for column, name in NAMESPACES.items())
    others = " ".join(f"{column}={row[column]}" for column in COLUMNS if column not in NAMESPACES)
    return f"{label} {crossed} |r {others}\n"


class Adult:
    """Its training rows come `copies` times over in the large files."""

    def __init__(self, folder: Path, copies: int, scratch: Path) -> None:
        self.train, self.test = folder / "adult.data", folder / "adult.test"
        self._copies = copies
        self.rows = copies * len(records(self.train))
        self._scratch = scratch.resolve() / f"adult-{copies}-{self.rows}"

    def _written(self, name: str, text: str, copies: int) -> Path:
        return made_once(self._scratch / name, lambda to: to.write_text(text * copies))

    def large_csv(self) -> Path:
        return self._written("train.csv", self.train.read_text().strip() + "\n", self._copies)

    def large_pack(self) -> Path:
        table = self.large_csv()
        return made_once(self._scratch / "train.hrp", lambda to: pack(table, to))

    def vw_files(self) -> Path:
        """A folder with the large train.vw, and test.vw."""
        for name, path, copies in [("train", self.train, self._copies), ("test", self.test, 1)]:
            self._written(f"{name}.vw", "".join(map(vw_line, records(path))), copies)
        return self._scratch

    def ids(self) -> Path:
        """NumPy files of the training rows, hashed."""
        return made_once(self._scratch / "ids", lambda to: export(self.train, PIPELINE, to))
