"""Makes the fuzz targets' first inputs, from what the other tests use. Each must be taken.

usage: PYTHONPATH=tests/cli python3 tests/fuzz/seeds.py TARGET FOLDER
"""

import gzip
import io
import os
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import folder_seeds
import numpy as np
from archives import array_bytes, write_files, write_tar, write_zip
from image_files import built_by_hand, saved, written_by_pillow
from pictures import picture, write_idx
from PIL import Image

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("HEADRACE_BIN", ROOT / "build/bin"))
SAMPLES = ROOT / "tests/samples"
NEXT_FILE = b"\n--next file--\n"
GREY = b"P5 3 2 255\nabcdef"
LABELS = np.array([0, 1, 1], np.uint8)
PIXELS = np.arange(3 * 4 * 5 * 3, dtype=np.uint8).reshape(3, 4, 5, 3)
TABLE = b"size,color,answer\n2.4,blue,no\n1.3,red,yes\n?,blue,no\n4,red,yes\n"


def written(write, *arguments, **options):
    """The bytes of the file that `write` makes at the path that it is given first."""
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, "file"), *arguments, **options)
        return Path(folder, "file").read_bytes()


def images_ending(*extensions):
    files = written_by_pillow() | {name: file for name, (file, _) in built_by_hand().items()}
    return [file for name, file in files.items() if name.endswith(extensions)]


def orientation_tag(order=">"):
    tags = Image.Exif()
    tags.endian = order
    tags[0x010F], tags[0x0112] = "maker", 6
    return tags.tobytes()


def jpeg():
    small = picture(19, 26)
    baseline = saved(picture(8, 16), "jpeg", subsampling=0, quality=30)
    return [
        *images_ending(".jpg"),
        saved(small, "jpeg", subsampling=1, optimize=True),
        saved(small, "jpeg", exif=orientation_tag()),
        saved(small.convert("L"), "jpeg", progressive=True),
        saved(picture(3, 290), "jpeg", subsampling=0, quality=10),
        with_restart(baseline),
        # Large enough to be decoded as several streams.
        saved(picture(72, 80), "jpeg", subsampling=0, quality=5, optimize=True),
        saved(picture(130, 150), "jpeg", quality=3, optimize=True),
    ]


def with_restart(file):
    """Makes a JPEG of two MCUs twice as tall, as two restart intervals."""
    frame, scan = file.index(b"\xff\xc0"), file.index(b"\xff\xda")
    head = file[: frame + 5] + struct.pack(">H", 16) + file[frame + 7 : scan]
    return head + b"\xff\xdd\0\4\0\2" + file[scan:-2] + b"\xff\xd0" + file[scan + 14 :]


def exif():
    return [orientation_tag(order)[6:] for order in "<>"]


def bmp_pnm():
    return images_ending(".bmp", ".pnm", ".ppm", ".pgm", ".pbm")


def codecs():
    return images_ending(".png", ".gif", ".webp", ".tiff")


def write_heif(path, mode, *flags):
    picture(16, 16).convert(mode).save(path.with_name("in.png"))
    command = ["heif-enc", *flags, "-o", path, path.with_name("in.png")]
    subprocess.run(command, check=True, capture_output=True)


def heif():
    return [written(write_heif, "RGB"), written(write_heif, "RGBA", "--avif")]


def write_pack(path, files, within=""):
    data = write_files(path.with_name("data"), files) / within
    subprocess.run([BIN / "headrace", "pack", data, path], check=True, capture_output=True)


def pack():
    photographs = {"cat/0.jpg": saved(picture(19, 26), "jpeg"), "dog/1.pgm": GREY}
    outlined = {"bbox": [0, 0, 2, 2], "category_id": 1, "segmentation": {"counts": [1, 3, 2]}}
    annotated = {"a.json": folder_seeds.coco_text(outlined).encode(), "a.png": GREY}
    return [
        *(path.read_bytes() for path in sorted(SAMPLES.glob("*.hrp"))),
        written(write_pack, photographs),
        written(write_pack, {"a.jpg": saved(picture(9, 290).convert("L"), "jpeg", quality=5)}),
        written(write_pack, {"a.npy": array_bytes(np.ones((2, 3, 2), np.float32))}, "a.npy"),
        written(write_pack, {"a.svm": libsvm()[0]}, "a.svm"),
        written(write_pack, {"a.csv": TABLE}, "a.csv"),
        written(write_pack, annotated, "a.json"),
        written(write_pack, {"images/a.png": GREY, "masks/a.png": folder_seeds.MASK}),
    ]


def idx():
    images, labels = written(write_idx, PIXELS[..., 0]), written(write_idx, LABELS)
    floats = b"\0\0\x0d\2" + struct.pack(">II6f", 3, 2, *range(6))
    return [each + NEXT_FILE + labels for each in [images, floats, gzip.compress(images, mtime=0)]]


def npy():
    second = io.BytesIO()
    np.lib.format.write_array(second, PIXELS.astype("<f2"), (2, 0))
    arrays = [PIXELS, np.asfortranarray(PIXELS), PIXELS[:, 0].astype(">f8"), PIXELS[:, 0, 0] > 9]
    labels = [LABELS, LABELS.astype(">i8")[:, None], LABELS / 3]
    return [
        second.getvalue(),
        *map(array_bytes, arrays),
        *(array_bytes(PIXELS) + NEXT_FILE + array_bytes(each) for each in labels),
    ]


def npz():
    plain = {"x.npy": array_bytes(PIXELS), "y.npy": array_bytes(LABELS)}
    splits = {
        f"{name[0]}_{split}.npy": plain[name] for name in plain for split in ["train", "test"]
    }
    methods = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]
    return [written(write_zip, files, method) for files in [plain, splits] for method in methods]


def zip_archives():
    files = {"train/cat/0.pgm": GREY, "train/d\u00f6g/1.pgm": GREY, "test/cat/2.pgm": GREY}
    with mock.patch("zipfile.ZIP64_LIMIT", 0):
        zip64 = written(write_zip, dict.fromkeys(files, GREY.upper()), zipfile.ZIP_STORED)
    return [zip64, written(write_zip, files), written(write_zip, files, zipfile.ZIP_STORED)]


def tar():
    folders = {f"cat/{'long' * 26}.pgm": GREY, "dog/1.pgm": GREY}
    links = {"dog/1.pgm": GREY, "dog/2.pgm": (tarfile.LNKTYPE, "dog/1.pgm")}
    samples = {"a.pgm": GREY, "a.cls": b"1", "b.pgm": GREY, "b.cls": b"0"}
    arrays = {"a.npy": array_bytes(LABELS), "a.cls": b"3", "a.txt": b"text"}
    archives = [written(write_tar, files) for files in [folders, links, samples, arrays]]
    archives.append(written(write_tar, folders, tarfile.GNU_FORMAT))
    # Python pads an archive to 20 blocks, and two are enough.
    return [file[: (len(file.rstrip(b"\0")) // 512 + 3) * 512] for file in archives]


def shard_index():
    return [(SAMPLES / "shard-version-1.tar.hrindex").read_bytes()]


def shard_pattern():
    return [b"train-{000..012}.tar", b"{train,val}/{9..7}{x}.tar", b"{a,}{0..01}{"]


def hdf5():
    """h5py wrote it: pictures of several sizes, and sequences and rows in filtered chunks."""
    return [(SAMPLES / "fuel.hdf5").read_bytes()]


def cifar():
    names = [b"".join(b"c%d\n" % number for number in range(count)) for count in [10, 100]]
    return [names[0] + NEXT_FILE + b"\3" * 3073, names[1] + NEXT_FILE + b"\5" * 3074]


def image_list():
    return [
        b"path,label\na.png,cat\nimages/b.jpg,dog\n",
        b"a.png\t0\nimages/b.jpg\t1\n",
        b"filename;class;split\na.png;1;train\na.png;0;test\n",
        b"image\nb.jpg\n",
        b"image,mask\na.png,images/b.jpg\n",
        b'image,caption\na.png,A cat.\na.png,"One, asleep."\n',
        b"image,labels\na.png,\"['rust', 'scab']\"\nimages/b.jpg,['rust']\n",
        b"image,genre\na.png,Comedy|Drama\nimages/b.jpg,Drama\n",
    ]


def csv():
    saved_by_people = (
        '# prices\r\n\r\nname; price ;"share";flag;label\r\n"a;""b""";1.234,5 \u20ac;12%;TRUE;1\r\n'
        "e\u0301;(5);#DIV/0!;false;0\r\nc;1e3;NA;True;1\r\n"
    )
    encodings = ["utf-8", "utf-8-sig", "utf-16"]
    return [
        TABLE,
        gzip.compress(TABLE, mtime=0),
        b"day,time,label\n31/01/2024,2024-01-31T12:30:01.5+01:00,a\n1/2/2024,2024-02-01 08:00,b\n",
        b"1\t$2,000.5\t0.25\n3\t5-\t1.5\n-7\t1 000\t2.75\n",
        "a|b|c\r\xe9|0.5|1.5\r\xe8|0.1|2.5\r".encode("latin-1"),
        *(saved_by_people.encode(encoding) for encoding in encodings),
    ]


def libsvm():
    classes = b"+1 1:0.5 7:1\n-1 2:1e-3 # a comment\n+1 3:2\n"
    return [classes, b"0.5 qid:1 0:1 4:2\r\n2.25 qid:2 9:-1\r\n", gzip.compress(classes, mtime=0)]


def table_layout():
    start = b'{"version":1,"has_header":true,"separator":",","decimal_mark":".","missing":["-"],'
    columns = (
        b'"id_count":0,"classes":["no","yes"],"columns":[{"name":"size","is_text":false},'
        b'{"name":"color","is_text":true},{"name":"answer","is_text":true,"is_target":true}]}'
    )
    sparse = b'"id_count":5,"classes":["-1","1"],"columns":[]}'
    second = (SAMPLES / "table-layout-version-2.json").read_bytes()
    return [
        start + columns + NEXT_FILE + TABLE,
        start + sparse + NEXT_FILE + libsvm()[0],
        second + NEXT_FILE + b"day,price,land,region\n01/02/2024,$5,NA,NA\n03/02/2024,$6,FR,EU\n",
    ]


def url():
    return [
        b"https://name:pass%2Fword@host.example:8443/a%20b/c.hrp?X-Amz-Expires=9&id=7#part",
        b"HTTP://[::1]/",
        b"s3://bucket/key?#",
        b"abfs://container@account/folder/",
    ]


def aws_settings():
    return [
        b'[ profile  "at work" ]\nregion = eu-west-1 # note\ns3 =\n  addressing_style: path\n',
        b"\xef\xbb\xbf; keys\r\n[default]\r\ncredential_process = print ;keys\r\n",
        b'{"AccessKeyId": "A", "SecretAccessKey": "B", "Expiration": "2030-01-31T12:00:00Z"}',
    ]


def s3_listing():
    return [
        b'<?xml version="1.0"?><ListBucketResult><EncodingType>url</EncodingType><Contents>'
        b"<Key>p/a+b%C3%B6</Key><ETag>&quot;e&quot;</ETag><Size>0</Size></Contents>"
        b"<CommonPrefixes><Prefix>p/c/</Prefix></CommonPrefixes><IsTruncated>true</IsTruncated>"
        b"<NextContinuationToken>t</NextContinuationToken></ListBucketResult>"
    ]


def http_range():
    return [
        b'206;8;bytes 4-11/20;"e";;efg\n503\n206;7;bytes 5-11/20;W/"e";;fghi;jkl',
        b"416\n200;20;;;aws-chunked;abcdefghijklmnopqrst",
        b"206;;bytes 2-9/*;;;cdef;ghij",
    ]


def disk_cache():
    damage = [(b"e", 10024, 4090), (b"e", 4096, 0), (b"l", 24, 0), (b"c", 3, 8)]
    return [struct.pack("<cHH4s", *each, b"flaw") for each in damage]


def short_text():
    return [b"4096", b"1.5G", b"64MiB"]


def pipeline():
    texts = """
        minimum_image_dimensions(9, 9, resample=bicubic) | random_fixed_size_crop(4, 5) | flatten
        resize(5, 7) | random_flip(0.25, direction=vertical) | scale_and_shift(1/255, -.5)
        random_resized_crop(4, 5, scale=[0.5, 0.9], ratio=[1, 2], reduced_decode=true)
        center_resized_crop(3, 3, masks=[features]) | channels_last | cast(float64)
        pad(1, 2, 3, 4, fill=[5, 6, 7], mask_fill=8) | pad(2, mode=reflect) | center_crop(3, 4)
        random_2d_rotation(1, resample=nearest, minimum_rotation=0.5, fill=9) | resize(6)
        color_jitter(brightness=0.1, contrast=[1, 2], saturation=0.3, hue=0.4) | grayscale
        gaussian_blur(3, sigma=[1, 2], probability=0.5) | normalize([1, 2, 3], 4)
        random_erasing(1, scale=[0.1, 0.2], ratio=[1, 2], noise=true) | padding(1, mask_dtype=uint8)
        resize(4, 4) | cut_mix(alpha=0.5, probability=1) | cast(float32) | mixup(0.2)
        one_hot(2) | rename([features], ["a \\"b\\""]) | filter_sources([targets])
        unpack | batch(2, drop_last=true) | flatten(which_sources=['features'])
        decode(1, uint16) | views(resize(4) | random_flip, center_crop(3, 3), counts=[1, 2])
        decode(background=9) | one_of(pad(1), sometimes(0.5, grayscale(3)), [], weights=[1, 2, 3])
        declare(boxes, box_format=xywh) | random_resized_crop(4, 4) | convert_boxes(relative_yxyx)
        declare(mask, depth, is_upright=true) | padding | scale_and_shift(2, 1) | random_flip
        resize(4, 4) | channels_last | channels_first | cast(float32) | one_of(mixup, cut_mix)
        resize_longest_side(7, lanczos) | pad_to_size(8, 9, placement=center) | pad_to_multiple(4)
        random_resize(4, 8, step=2, longest_side=9) | pad_if_smaller(9, 9)
        random_zoom_out(1, scale=[1, 2], mask_fill=3) | random_iou_crop(overlaps=[0, 0.5, 1])
        five_crop(2, 3) | convert_boxes(cxcywh)
        scale_jitter(6, 6, [1.5, 2]) | ten_crop(2, 2)
        random_affine(20, 0.1, [0.7, 1.2], 20, 5, bilinear) | random_perspective(0.5, 1, fill=4)
        elastic_distortion(9, 2, resample=bicubic) | grid_distortion(3, 0.4)
        solarize(9) | posterize(3) | equalize | autocontrast | invert(0.9) | shuffle_channels
        clahe([1, 4], tiles=2) | median_blur(3) | motion_blur(3, [0, 90]) | sharpness(2)
        trivial_augment | rand_augment(2, 9) | auto_augment(svhn) | aug_mix(3, 2, [1, 2], alpha=1)
        rand_augment("rand-m9-n3-p0.9-mstd0.5-mmax12-inc1")
        recipe(deit3, size=8)
        recipe(dino, size=14, evaluation=true)
        resize(4, 4) | normalize | whiten(2, epsilon=0.01)
        grayscale | whiten(mean=[1], matrix=[[2]])
        standardize([size], means=[5], deviations=[2]) | standardize_targets(mean=1, deviation=2)
        bucketize([size], boundaries=[[1, 2.5]]) | vocabulary([color], words=[[blue, red]])
        standardize | bucketize(size, buckets=3) | vocabulary(min_count=1, max_words=9, into=wide)
        hash_buckets(color, 8) | cross([size, color], 8) | standardize_targets
    """
    return [line.strip().encode() for line in texts.strip().splitlines()]


def model():
    texts = """
        m linear
        m mlp(5, 3, dropout=0.25)
        m wide_deep(4, embedding_width=3)
        m input(features) | dense(6) | gelu | dropout(0.1) | dense(bias=false, name=last) | bias
        m embedding(wide, width=2, rows=5, pooling=sum, weights=wide_weights) | sigmoid | dense
        m embedding(categories, width=2, sparse=false, initial_deviation=0.5, name=table) | dense
        m input(features) | keep(a) | relu | keep(b) | take(a) | keep(c) | add([b, c]) | dense
        m input(features) | batch_norm(momentum=0.5) | layer_norm(eps=0.1) | flatten | dense
        p mixer(patch_size=2, width=4, blocks=1, patch_hidden=3, channel_hidden=5)
        p input(features) | patches(2, width=3) | dense(2, axis=patches) | mean_pool | dense
        o sgd(lr=0.5, momentum=0.9, weight_decay=0.01, nesterov=true)
        o adamw(lr=0.01, beta1=0.8, beta2=0.9, eps=1e-06, weight_decay=0.1)
        o adagrad(lr=0.1, initial_accumulator=0.5)
        o rmsprop(alpha=0.9, momentum=0.5, centered=true)
        o ftrl(lr=0.1, l1=1, l2=2, l2_shrinkage=3, beta=4, lr_power=-1)
        s warmup(steps=10)
        s step(every=5, factor=0.5)
        s cosine(final_factor=0.1, warmup=2)
    """
    return [line.strip().encode() for line in texts.strip().splitlines()]


def checkpoint():
    return [path.read_bytes() for path in sorted(SAMPLES.glob("*/*.safetensors"))]


def run_notes():
    """Each replaces some notes of a finished run."""
    report = '{"loss":1,"examples":2,"batches":1,"seconds":0.5,"wait_seconds":0,"phases":[]}'
    valid = '{"loss":0.5,"examples":2,"auc":1,"top_k_accuracy":[1]}'
    texts = [
        f'progress={{"begun":{report},"epochs":[{{"train":{report},"valid":{valid}}}]}}',
        "setting.epochs=3\nsetting.patience=2\nsetting.label_smoothing=0.1",
        "setting.max_gradient_norm=2\nsetting.class_weights=1 2\nsetting.schedule=cosine",
        "setting.batch_size=4\nsetting.seed=1\nsetting.optimizer=adam(lr=0.1)",
        "setting.\nlearning=adam(lr=0.05), schedule warmup(steps=2), clipped at 1",
        "input_name=features\ninput_image=uint8 1 2 2 0\nignore_orientation=true",
        "validation_pipeline=cast(float32) | flatten\nheld_out_split=train",
    ]
    return [text.encode() for text in texts]


def loader_state():
    return [path.read_bytes() for path in sorted(SAMPLES.glob("loader-state-*.json"))]


def write_seeds(target, folder):
    seeds = (vars(folder_seeds) | globals() | {"zip": zip_archives})[target]()
    return write_files(Path(folder), {f"seed-{number}": seed for number, seed in enumerate(seeds)})


if __name__ == "__main__":
    write_seeds(*sys.argv[1:])
