import os

import pytest

# Before `datasets` is imported, so that it never asks the network.
os.environ.update(
    HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1"
)
pytest.register_assert_rewrite("arrow_support")
