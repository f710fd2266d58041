"""The loading workloads as Headrace's pipelines. Each script in peers/ has the same names."""

CROP = "random_resized_crop(224,224) | random_flip"
FLOATS = "scale_and_shift(1/255,0) | normalize([0.485,0.456,0.406],[0.229,0.224,0.225])"
SIMCLR_VIEW = (
    f"{CROP} | color_jitter(0.4,0.4,0.4,0.1,probability=0.8) | grayscale(probability=0.2)"
    " | gaussian_blur(23,probability=0.5)"
)

# These are also run from a cache, on one worker, and beside decoding alone.
PLAIN = {
    "crop32": "minimum_image_dimensions(256,256) | random_fixed_size_crop(32,32)"
    " | scale_and_shift(1/255,0) | flatten",
    "resize64": "resize(64,64) | scale_and_shift(1/255,0) | flatten",
    "imagenet": f"{CROP} | {FLOATS}",
}
AUGMENTED = {
    "jitter": f"{CROP} | color_jitter(0.4,0.4,0.4) | {FLOATS}",
    "rotate": f"{CROP} | random_2d_rotation(0.5236,bilinear) | {FLOATS}",
    "simclr": f"views({SIMCLR_VIEW}, counts=2) | {FLOATS}",
    "dino": "recipe(dino)",
    "modern": f"{CROP} | trivial_augment(bilinear) | {FLOATS} | random_erasing(0.1)"
    " | one_of(mixup(0.2), cut_mix)",
}
PIPELINES = PLAIN | AUGMENTED

CROP32 = PIPELINES["crop32"]

# What the trainer's workloads on images train on.
THUMBNAILS = PIPELINES["imagenet"].replace("224,224", "32,32") + " | flatten"
MIXER_CROPS = PIPELINES["imagenet"].replace("224,224", "64,64")
FASHION_PIXELS = "scale_and_shift(1/255,0) | flatten"
