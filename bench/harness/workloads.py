"""The loading workloads as Headrace's pipelines. Each script in peers/ has the same names."""

PIPELINES = {
    "crop32": "minimum_image_dimensions(256,256) | random_fixed_size_crop(32,32)"
    " | scale_and_shift(1/255,0) | flatten",
    "resize64": "resize(64,64) | scale_and_shift(1/255,0) | flatten",
    "imagenet": "random_resized_crop(224,224) | random_flip | scale_and_shift(1/255,0)"
    " | normalize([0.485,0.456,0.406],[0.229,0.224,0.225])",
}

CROP32 = PIPELINES["crop32"]

# What photo-mlp trains on.
THUMBNAILS = PIPELINES["imagenet"].replace("224,224", "32,32") + " | flatten"
