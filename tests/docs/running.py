"""Runs samples as they are printed, in the working folder, and compares what they print."""

import contextlib
import io
import re
import subprocess

import stand_ins

# An address that no test may open: any but one in the tests' own S3 server.
ELSEWHERE = re.compile(r"\b(?:https?|gs|hf|az)://|s3://(?!photos\b)")
# A command that needs a GPU or a mount, or is only a synopsis.
UNAVAILABLE = re.compile(r"cuda:|/mnt/|/usr/share/datasets|\[--|\b[A-Z]{3,}(?!\S)")

# Not the digits of a name, such as float32.
NUMBER = r"(?<![A-Za-z\d])-?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?"
MEASURED = re.compile(NUMBER + r"(?: ?(?:[nµm]?s|bytes|[kKMG]i?B)\b|%| examples/s)")
PET = re.compile(rf"\b(?:{'|'.join(stand_ins.PETS)})\b", re.IGNORECASE)
# The parts of a profile whose very words depend on the clock.
JUDGEMENT = re.compile(r"^(verdict|slowest|over time) .*(?:\n {12}.*)*", re.MULTILINE)


def is_runnable(sample):
    if sample.language != "command":
        return sample.language in ("py", "python")
    launched = not sample.code.startswith(("headrace ", "scripts/run "))
    return not (launched or ELSEWHERE.search(sample.code) or UNAVAILABLE.search(sample.code))


def may_reach_another_host(code):
    """An address in a comment reaches nothing, nor does an endpoint if no bucket is opened."""
    code = re.sub(r"(?<!\S)# .*", "", code)
    if "s3://" not in code:
        code = re.sub(r'endpoint="[^"]*"', "", code)
    return ELSEWHERE.search(code) is not None


def generalized(output, from_stand_ins):
    """The output without its spacing, and with a mark for all that may differ from the manual."""
    output = MEASURED.sub("#", JUDGEMENT.sub(r"\1", output))
    if from_stand_ins:
        output = PET.sub("#", re.sub(NUMBER, "#", output))
    return "".join(output.split())


def matches(shown, printed, from_stand_ins):
    """Whether a page's text block fits what was printed. In the block, `...` is any text."""
    parts = generalized(shown, from_stand_ins).split("...")
    pattern = ".*".join(map(re.escape, parts))
    return re.fullmatch(pattern, generalized(printed, from_stand_ins)) is not None


def shell(line):
    result = subprocess.run(
        line, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    assert result.returncode == 0, f"{line}\n{result.stdout}"
    return result.stdout


def run_python(sample, names):
    # The blank lines make a traceback point into the page.
    code = compile("\n" * (sample.line - 1) + sample.code, sample.page, "exec")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


def run(samples):
    """Runs commands and Python in order. The Python shares its names, and starts with none."""
    names = {"__name__": "__main__"}
    from_stand_ins = False
    for sample in samples:
        from_stand_ins |= stand_ins.NAMES.search(sample.code) is not None
        if sample.language == "command":
            printed = shell(sample.code.replace("scripts/run", "headrace"))
        else:
            printed = run_python(sample, names)
        assert sample.output is None or matches(sample.output, printed, from_stand_ins), (
            f"{sample.page}:{sample.line} shows\n{sample.output}\nbut printed\n{printed}"
        )
