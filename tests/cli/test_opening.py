"""What opening understands, what it asks about, and the answers that it takes."""

import io
import json

import numpy as np
import pytest
from archives import array_bytes, image_bytes, write_files, write_tar, write_zip
from PIL import Image

PNG = image_bytes(0, "PNG")
JPEG = image_bytes(0)
QUICK = ("--epochs", 1, "--model", "mlp(4)", "--device", "cpu")


def pictures(folder, paths):
    return write_files(folder, {path: JPEG if path.endswith("jpg") else PNG for path in paths})


def listed(folder, labels, header="path,label"):
    """A list with an image of its own for each label."""
    pictures(folder, [f"{row}.png" for row in range(len(labels))])
    rows = [f'{row}.png,"{label}"' for row, label in enumerate(labels)]
    (folder / "list.csv").write_text("\n".join([header, *rows]))
    return folder / "list.csv"


def sharded(folder, labels):
    files = {}
    for row, label in enumerate(labels):
        files |= {f"{row:02}.png": PNG, f"{row:02}.cls": str(label).encode()}
    return write_tar(folder / "shard.tar", files)


@pytest.fixture
def inspect(headrace):
    return lambda *arguments: json.loads(headrace("inspect", *arguments, "--json").stdout)


def passed_over(report):
    return [entry["what"] for entry in report["account"]["passed_over"]]


# The account


def test_every_command_begins_with_the_account(headrace, digits, tmp_path):
    run = tmp_path / "run"
    for line in [
        ("inspect", digits),
        ("profile", digits),
        ("export", digits, "--out", tmp_path / "out"),
        ("pack", digits, tmp_path / "digits.hrp"),
        ("train", digits, *QUICK, "--out", run),
        ("evaluate", run, digits, "--device", "cpu"),
        ("predict", run, digits, "--device", "cpu", "--out", tmp_path / "out.csv"),
    ]:
        result = headrace(*line)
        assert result.stderr.startswith("format      idx\nsplit       train (of test, train)\n")
        assert "format      idx" not in result.stdout


@pytest.mark.parametrize("write", [write_files, write_zip])
def test_files_and_folders_that_are_not_read_are_named(inspect, tmp_path, write):
    files = {f"train/{name}/{n}.jpg": JPEG for name in "ab" for n in range(2)}
    files |= {f"train/a/{n}.xml": b"<a/>" for n in range(2)}
    files |= {"val/a/1.jpg": JPEG, "extra/1.jpg": JPEG, "labels.csv": b"x", "cover.jpg": JPEG}
    report = inspect(write(tmp_path / "data", files))
    assert (report["account"]["split"], report["account"]["splits"]) == ("train", ["train", "val"])
    assert passed_over(report) == [
        "the folder 'extra'",
        "2 files named *.xml, such as train/a/0.xml",
        "the file labels.csv",
        "the file cover.jpg",
    ]


def test_a_field_that_is_not_read_is_named_and_can_be_the_target(inspect, export, tmp_path):
    files = {}
    for n, (kind, age) in enumerate([(b"1", b"2.5"), (b"0", b"4")]):
        files |= {f"{n}.jpg": JPEG, f"{n}.cls": kind, f"{n}.age": age}
    shard = write_tar(tmp_path / "0.tar", files)
    report = inspect(shard)
    assert (report["account"]["format"], report["account"]["target"]) == ("web_dataset", "cls")
    assert passed_over(report) == ["2 files named *.age, such as 0.age"]
    assert export(shard, "--target", "age")["targets"].tolist() == [2.5, 4]


def test_an_array_that_is_not_read_is_named_and_can_be_the_target(
    inspect, export, refusal, tmp_path
):
    arrays = {f"x_{split}": np.eye(2) for split in ["train", "test"]}
    arrays |= {"y_train": [0, 1], "y_test": [1, 1], "age_train": [1.5, 2], "age_test": [3.5, 4]}
    np.savez(tmp_path / "all.npz", **arrays)
    folder = write_files(tmp_path / "npy", {f"{n}.npy": array_bytes(a) for n, a in arrays.items()})
    for data in [tmp_path / "all.npz", folder]:
        report = inspect(data)
        assert report["account"]["target"] == "y_train"
        assert "'age_train'" in passed_over(report)[0]
        assert "y_test" not in passed_over(report)[0]
        assert export(data, "--target", "age", "--split", "test")["targets"].tolist() == [3.5, 4]
        assert "unknown array 'size'" in refusal(data, "--target", "size", status=2)
        other_split = ("--target", "age_train", "--split", "test")
        assert "is not of the split 'test'" in refusal(data, *other_split, status=2)
    assert export(folder / "x_test.npy", "--target", "age")["targets"].tolist() == [3.5, 4]


def test_a_column_that_is_not_read_is_named(inspect, tmp_path):
    pictures(tmp_path, ["a.png", "b.png"])
    (tmp_path / "list.csv").write_text("id,image,age,label\n1,a.png,3,cat\n2,b.png,4,dog\n")
    report = inspect(tmp_path / "list.csv")
    assert report["account"]["target"] == "label"
    assert passed_over(report) == ["the column 'age'"]


def test_a_format_that_is_named_overrules_the_content(inspect, refusal, tmp_path):
    pictures(tmp_path, ["1.jpg", "2.jpg"])
    write_tar(tmp_path / "0.tar", {f"{n}.{kind}": PNG for n in range(3) for kind in ["jpg", "png"]})
    np.save(tmp_path / "x.npy", np.eye(5))
    sizes = {"": 2, "image_folder": 2, "web_dataset": 3, "tar": 6, "npy": 5}
    for name, size in sizes.items():
        report = inspect(tmp_path, "--format", name)
        assert (report["examples"], report["account"]["format"]) == (size, name or "image_folder")
    assert "it is not in the format 'pack'" in refusal(tmp_path, "--format", "pack")
    assert "did you mean 'table'?" in refusal(tmp_path, "--format", "tabel", status=2)


# Folders


@pytest.mark.parametrize("form", ["seg_{}", "{}2017", "{}/{}", "ILSVRC_img_{}", "{}A"])
def test_folders_that_differ_only_in_a_splits_name_are_splits(export, tmp_path, form):
    train, test = (form.replace("{}", split) for split in ["train", "test"])
    pictures(tmp_path, [f"{train}/forest/1.jpg", f"{train}/sea/1.jpg", f"{test}/sea/2.jpg"])
    assert export(tmp_path)["keys"] == ["forest/1.jpg", "sea/1.jpg"]
    exported = export(tmp_path, "--split", "test")
    assert (exported["keys"], exported["targets"].tolist()) == (["sea/2.jpg"], [1])


def test_one_of_two_training_folders_must_be_named(export, refusal, tmp_path):
    pictures(
        tmp_path, [f"{split}{side}/{side}.jpg" for split in ["train", "test"] for side in "AB"]
    )
    assert "any of trainA and trainB; name one with --split" in refusal(tmp_path)
    assert export(tmp_path, "--split", "testB")["keys"] == ["B.jpg"]


DOUBTFUL = {
    "masks may hold what belongs": ["images/1.jpg", "masks/7.png"],
    "ill/masks may hold": ["ill/images/1.png", "ill/masks/1.png", "well/images/2.png"],
    "each file in truth has": ["photos/a.jpg", "photos/b.jpg", "truth/a.png", "truth/b.png"],
    "each file in gt has": ["in/1.png", "in/2.png", "gt/1_gt.png", "gt/2_gt.png"],
    "ill/1_mask.png may belong": ["ill/1.png", "ill/1_mask.png", "well/2.png"],
    "test_v2 and train are named as splits": ["train/1.jpg", "test_v2/2.jpg"],
    "cat/test and cat/train are": ["cat/train/1.jpg", "cat/test/2.jpg", "dog/train/3.jpg"],
    "00000 to 00001 are numbered": ["00000/1.jpg", "00001/2.jpg"],
    "part_1 to part_2 are numbered": ["part_1/1.jpg", "part_2/2.jpg"],
    "by their first letters": ["a/abbey/1.jpg", "b/beach/2.jpg"],
}


@pytest.mark.parametrize("doubt", DOUBTFUL)
def test_folders_that_may_be_no_classes_are_asked_about(export, refusal, tmp_path, doubt):
    paths = sorted(DOUBTFUL[doubt])
    folder = pictures(tmp_path / "data", paths)
    assert doubt in refusal(folder)
    assert doubt in refusal(write_zip(tmp_path / "data.zip", dict.fromkeys(paths, PNG)))
    tops = [path.split("/")[0] for path in paths]
    as_classes = export(folder, "--task", "classes")
    assert as_classes["targets"].tolist() == [sorted(set(tops)).index(top) for top in tops]
    unlabelled = export(folder, "--task", "none")
    assert (unlabelled["keys"], "targets" in unlabelled) == (paths, False)


@pytest.mark.parametrize(
    "names",
    [
        ["0", "1", "10"],
        ["001", "002"],
        ["class_0", "class_1"],
        ["mask", "no_mask"],
        ["cat_images", "dog_images"],
        ["bullet_train", "bus", "blood_test"],
        ["covid_test", "pregnancy_test"],
        ["a", "b"],
    ],
)
def test_ordinary_class_folders_need_no_option(inspect, tmp_path, names):
    pictures(tmp_path, [f"{name}/{n}.jpg" for name in names for n in range(2)])
    assert inspect(tmp_path)["classes"] == sorted(names)


def test_a_dot_in_a_folders_name_is_no_extension(inspect, tmp_path):
    assert inspect(pictures(tmp_path, ["1.Gull/a", "2.Tern/a"]))["classes"] == ["1.Gull", "2.Tern"]


def test_metadata_gives_the_labels_unless_it_is_parquet(inspect, refusal, tmp_path):
    pictures(tmp_path, ["train/monday/1.png", "train/tuesday/2.png"])
    metadata = tmp_path / "train/metadata.csv"
    metadata.write_text("file_name,label\nmonday/1.png,dog\ntuesday/2.png,cat\n")
    assert inspect(tmp_path)["classes"] == inspect(metadata)["classes"] == ["cat", "dog"]
    parquet = metadata.rename(metadata.with_suffix(".parquet"))
    assert f"{parquet} may give the labels; save that as a CSV" in refusal(tmp_path)
    assert inspect(tmp_path, "--task", "classes")["classes"] == ["monday", "tuesday"]


# Labels


@pytest.mark.parametrize("write", [listed, sharded])
@pytest.mark.parametrize("odd", [-1, 70000])
def test_one_odd_label_does_not_renumber_the_others(inspect, export, refusal, tmp_path, write, odd):
    labels = [0, 1, 2, 10, odd]
    data = write(tmp_path, labels)
    message = refusal(data)
    assert f"the label {odd} is no class number" in message
    assert "--target names another" in message
    assert inspect(data, "--task", "classes")["classes"] == list(map(str, sorted(labels)))
    assert export(data, "--task", "regression")["targets"].tolist() == labels
    assert "targets" not in export(data, "--task", "none")


def test_an_arrays_odd_label_is_named_when_training(headrace, export, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.eye(4, dtype="f4"), y=[0, 70000, 2, 0])
    message = headrace("train", tmp_path / "a.npz", status=1).stderr
    assert "the target 'y' has the label 70000" in message
    assert export(tmp_path / "a.npz", "--task", "classes")["targets"].tolist() == [0, 2, 1, 0]


DOUBTFUL_LABELS = {
    "'7' and '007' are one number": ["7", "007", "7", "8"],
    "'1E2' and '100' are one number": ["1E2", "100", "100"],
    "free text": [f"a cat on mat number {n}" for n in range(4)],
    "30 different labels for 30": [f"user{n}" for n in range(30)],
    "'rust scab' looks like several tags": ["rust", "scab", "rust scab", "healthy"] * 3,
    "'16 0' looks like several tags": ["16", "0", "16 0", "5"] * 3,
}


@pytest.mark.parametrize("doubt", DOUBTFUL_LABELS)
def test_labels_that_may_be_no_classes_are_asked_about(inspect, refusal, tmp_path, doubt):
    labels = DOUBTFUL_LABELS[doubt]
    data = listed(tmp_path, labels)
    assert doubt in refusal(data)
    assert inspect(data, "--task", "classes")["classes"] == sorted(set(labels))


@pytest.mark.parametrize(
    "names",
    [
        ["tiger", "tiger shark", "hot dog", "dog"],
        ["apple", "rotten apple", "pear", "rotten pear"],
        ["tench, Tinca tinca", "goldfish, Carassius auratus"],
        ["1000010653", "1000010667"],
        ["-1", "1"],
    ],
)
def test_ordinary_names_need_no_option(inspect, tmp_path, names):
    assert inspect(listed(tmp_path, names * 2))["classes"] == sorted(names)


def swatches(folder, names):
    """A folder for each class, whose pictures have a color of its own."""
    files = {}
    for kind, name in enumerate(names):
        file = io.BytesIO()
        Image.new("RGB", (1, 1), tuple(255 * (kind == n) for n in range(3))).save(file, "PNG")
        files[f"{name}/1.png"] = file.getvalue()
    return write_files(folder, files)


LEARNING = ("--pipeline", "resize(1,1)|scale_and_shift(1/255,0)|flatten", "--epochs", 40)
LEARNING += ("--model", "mlp(16)", "--optimizer", "adam(lr=0.05)", "--device", "cpu")


@pytest.mark.parametrize(
    ("names", "numbers", "answer"),
    [
        (["c_1", "c_2", "c_10"], [0, 1, 2], ("--classes", "c_1,c_2,c_10")),
        (["001.Gull", "002.Tern", "003.Auk"], [1, 2, 3], ("--first-label", 1)),
        (["ant", "bee", "cat"], [0, 1, 2], ("--first-label", 0)),
        (["1", "2", "10"], [1, 2, 10], ()),
    ],
)
def test_bare_numbers_are_not_matched_to_folders_by_byte_order(
    headrace, tmp_path, names, numbers, answer
):
    train = swatches(tmp_path / "train", names)
    rows = [f"train/{name}/1.png {number}\n" for name, number in zip(names, numbers, strict=True)]
    (tmp_path / "valid.txt").write_text("".join(rows))
    line = ("train", train, "--valid", tmp_path / "valid.txt", *LEARNING, "--json")
    if answer:
        assert "the labels are bare numbers" in headrace(*line, status=1).stderr
    assert json.loads(headrace(*line, *answer).stdout)["epochs"][-1]["valid_accuracy"] == 1


def test_the_numbers_in_arrays_and_packs_are_not_matched_by_byte_order(headrace, export, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.zeros((3, 3, 5, 5), "u1"), y=[10, 2, 1])
    headrace("pack", tmp_path / "a.npz", tmp_path / "a.hrp")
    names = ",".join(f"c{n}" for n in range(1, 11))
    train = swatches(tmp_path / "train", ["ant", *"bcdefghijk"])
    for data in [tmp_path / "a.npz", tmp_path / "a.hrp"]:
        assert export(data, "--classes", "1,10,2")["targets"].tolist() == [1, 2, 0]
        assert export(data, "--classes", names, "--first-label", 1)["targets"].tolist() == [9, 1, 0]
        assert "bare numbers" in headrace("train", train, "--valid", data, status=1).stderr


def test_classes_that_were_numbered_in_byte_order_keep_their_numbers(export, tmp_path):
    """Models from 0.1.0 have such classes, and open data with them."""
    data = listed(tmp_path, [-1, 0, 2, 10])
    assert export(data, "--classes=-1,0,10,2")["targets"].tolist() == [0, 1, 3, 2]
    folder = pictures(tmp_path / "parts", ["seg_test/a/1.jpg", "seg_train/a/1.jpg"])
    assert export(folder, "--classes", "seg_test,seg_train")["targets"].tolist() == [0, 1]


# Tasks and targets


def test_any_whole_numbers_can_be_quantities(headrace, export, refusal, tmp_path):
    np.savez(tmp_path / "ages.npz", x=np.eye(2), y=[30, 4])
    folder = pictures(tmp_path / "ages", ["30/1.jpg", "4/1.jpg"])
    headrace("pack", folder, tmp_path / "ages.hrp")
    others = [listed(tmp_path, [30, 4]), sharded(tmp_path, [30, 4])]
    for data in [tmp_path / "ages.npz", folder, tmp_path / "ages.hrp", *others]:
        targets = export(data, "--task", "regression")["targets"]
        assert (targets.dtype, targets.tolist()) == (np.float32, [30, 4])
        assert "targets" not in export(data, "--task", "none")
    words = pictures(tmp_path / "words", ["old/1.jpg", "young/1.jpg"])
    assert "'old' is a class's name" in refusal(words, "--task", "regression")


@pytest.mark.parametrize("flags", [("--task", "regression"), ("--loss", "mse")])
def test_a_regression_on_whole_numbers_is_validated_and_evaluated_as_one(headrace, tmp_path, flags):
    data, run = tmp_path / "ages.npz", tmp_path / "run"
    np.savez(data, x=np.eye(4, dtype="f4"), y=[20, 30, 40, 66])
    assert "--task regression or --task classes" in headrace("train", data, status=1).stderr
    trained = headrace("train", data, *QUICK, *flags, "--valid", data, "--out", run, "--json")
    evaluated = json.loads(headrace("evaluate", run, data, "--device", "cpu", "--json").stdout)
    assert "accuracy" not in evaluated
    assert evaluated["loss"] == pytest.approx(json.loads(trained.stdout)["epochs"][0]["valid_loss"])


@pytest.mark.parametrize(
    ("stored", "flags"),
    [
        (np.eye(3, dtype="f4"), ()),
        (np.eye(3, dtype="u1"), ()),
        (np.arange(3.0), ("--loss", "cross_entropy")),
        (np.arange(3.0), ("--task", "classes")),
    ],
)
def test_one_hot_and_float_labels_can_be_classes(headrace, export, tmp_path, stored, flags):
    labels = [2, 0, 1] * 2
    data, run = tmp_path / "a.npz", tmp_path / "run"
    np.savez(data, x=np.eye(6, dtype="f4"), y=stored[labels])
    assert export(data, "--task", "classes")["targets"].tolist() == labels
    trained = headrace("train", data, *QUICK, *flags, "--valid", data, "--out", run)
    assert "6 examples in 3 classes" in trained.stderr
    assert "accuracy" in headrace("evaluate", run, data).stdout


def test_a_loss_for_classes_answers_no_question_about_them(headrace, tmp_path):
    parts = pictures(tmp_path / "parts", ["00000/1.jpg", "00001/2.jpg"])
    for data in [parts, sharded(tmp_path, [0, 1, -1])]:
        message = headrace("train", data, "--loss", "cross_entropy", status=1).stderr
        assert "--task classes" in message
    np.savez(tmp_path / "tags.npz", x=np.eye(2, dtype="f4"), y=np.uint8([[1, 1], [0, 1]]))
    result = headrace("train", tmp_path / "tags.npz", *QUICK, "--loss", "binary_cross_entropy")
    assert "targets: float32 (2)" in result.stderr


def test_floats_are_classes_only_where_they_can_be(headrace, refusal, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.eye(4, dtype="f4"), y=[0.0, 1.0, 1.0, 0.0])
    message = headrace("train", tmp_path / "a.npz", status=1).stderr
    assert "--task classes or --task regression" in message
    for cause, y in [("no whole number", [0, 0.5]), ("not one 1 among", [[0, 1], [1, 1]])]:
        np.savez(tmp_path / "b.npz", x=np.eye(2), y=y)
        message = refusal(tmp_path / "b.npz", "--task", "classes")
        assert f"row 1 of {tmp_path}/b.npz/x.npy: the target 'y' is {cause}" in message


def test_the_target_may_be_a_column_of_only_one_of_training_and_validation(headrace, tmp_path):
    names = ["ant", "bee", "cat"]
    folder = swatches(tmp_path / "train", names)
    rows = tmp_path / "rows.txt"
    rows.write_text("".join(f"{name}/1.png\t{name}\t{n}\t2\n" for n, name in enumerate(names)))
    for train, valid in [(folder, rows), (rows, folder)]:
        result = headrace("train", train, "--valid", valid, "--target", "c1", *LEARNING, "--json")
        assert json.loads(result.stdout)["epochs"][-1]["valid_accuracy"] == 1
    headrace("train", folder, "--valid", folder, "--target", "c1", status=2)
    assert "'c9'" in headrace("train", folder, "--valid", rows, "--target", "c9", status=2).stderr


def test_a_target_of_one_class_is_named(headrace, tmp_path):
    message = headrace("train", listed(tmp_path, ["web"] * 3, "path,source"), status=1).stderr
    assert "the target 'source' is always 'web'; name another with --target" in message


# Lists


@pytest.mark.parametrize("text", ["image,label\n{},{}\n", "image,mask,width\n{},{},3\n", "{} {}\n"])
def test_a_list_of_pairs_has_masks_and_no_labels(export, tmp_path, text):
    paths = ["images/1.jpg", "masks/1.png"]
    (pictures(tmp_path, paths) / "pairs").write_text(text.format(*paths))
    assert export(tmp_path / "pairs").keys() == {"keys", "features", "mask"}
    assert export(tmp_path / "pairs", "--task", "none")["keys"] == paths[:1]


def test_a_list_of_boxes_is_refused_but_a_repeated_row_is_not(export, refusal, tmp_path):
    data = pictures(tmp_path, ["a.jpg", "b.jpg"]) / "list.csv"
    data.write_text("image,xmin,label\na.jpg,1,cat\nb.jpg,2,dog\na.jpg,3,cat\n")
    assert "line 4: 'a.jpg' is on line 2 too" in refusal(data)
    assert export(data, "--task", "classes")["targets"].tolist() == [0, 1, 0]
    data.write_text("id,image,label\n1,a.jpg,cat\n2,b.jpg,dog\n3,a.jpg,cat\n")
    assert export(data)["targets"].tolist() == [0, 1, 0]


@pytest.mark.parametrize("form", ["train/IMG_{}", "jpeg/train/{}", "{}"])
def test_bare_ids_beside_their_images_are_no_table(export, tmp_path, form):
    pictures(tmp_path, [form.format(n) + ".jpg" for n in range(6)])
    rows = [f"{form.format(n).split('/')[-1]},{30 + n // 2},{n % 2}\n" for n in range(6)]
    (tmp_path / "train.csv").write_text("name,age,target\n" + "".join(rows))
    assert export(tmp_path / "train.csv")["keys"][5] == form.format(5).split("/")[-1] + ".jpg"
    assert export(tmp_path / "train.csv", "--format", "table")["targets"].tolist() == [0, 1] * 3


def test_ages_and_classes_that_match_some_pictures_are_no_ids(export, tmp_path):
    pictures(tmp_path, ["0.jpg", "1.jpg", "2.jpg", "cat.jpg", "dog.jpg"])
    rows = [f"{n % 3},{['cat', 'dog'][n % 2]}\n" for n in range(6)]
    (tmp_path / "pets.csv").write_text("age,label\n" + "".join(rows))
    assert export(tmp_path / "pets.csv")["targets"].tolist() == [0, 1] * 3


def test_lists_with_spaces_are_read_by_their_columns(export, tmp_path):
    paths = [f"{n}.jpg" for n in range(4)]
    pictures(tmp_path / "in", [*paths, "my cat.jpg"])
    data = tmp_path / "list.txt"
    data.write_text("".join(f"{n + 1} {path}\n" for n, path in enumerate(paths)))
    numbered = export(data)
    assert (numbered["keys"], "targets" in numbered) == (paths, False)
    assert export(data, "--target", "c0")["targets"].tolist() == [1, 2, 3, 4]
    data.write_text("my cat.jpg\n")
    assert export(data)["keys"] == ["my cat.jpg"]
    data.write_text("2\nBald Male Smiling \n0.jpg -1  1 -1\n1.jpg  1 -1 -1\n")
    assert export(data, "--target", "Male")["targets"].tolist() == [1, 0]


def test_flags_and_a_leading_slash_find_a_lists_images(export, refusal, tmp_path):
    pictures(tmp_path, ["small/a/1.jpg", "small/a/2.png"])
    data = tmp_path / "places.txt"
    data.write_text("/a/1.jpg 3\n")
    assert export(data)["keys"] == ["a/1.jpg"]
    pictures(tmp_path, ["large/a/1.jpg"])
    assert "any of large and small; name the folder with --root" in refusal(data)
    assert export(data, "--root", tmp_path / "large")["targets"].tolist() == [3]
    data.write_text("left,right\nsmall/a/1.jpg,small/a/2.png\n")
    assert export(data, "--path-column", "right")["keys"] == ["small/a/2.png"]
