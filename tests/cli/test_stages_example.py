import re


def test_two_embeddings_on_one_stage_feed_a_dense_layer_on_another(headrace):
    lines = headrace(program="pipeline_stages").stdout.splitlines()
    assert lines[:3] == [
        "x.weight (10, 2): sgd(lr=0.5), sparse, on cpu:0",
        "y.weight (10, 2): sgd(lr=0.5) at 0.9 times the rate, sparse, on cpu:0",
        "head.weight (1, 4): sgd(lr=0.5), dense, on cpu:1",
    ]
    losses = [float(re.fullmatch(r"epoch \d: loss (.*)", line)[1]) for line in lines[3:]]
    assert len(losses) == 3
    assert losses[0] > losses[1] > losses[2]
