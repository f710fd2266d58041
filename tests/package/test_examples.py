from projects import BUILD, run


def test_a_transformer_of_ones_own_changes_the_batches(shades):
    # White is above every threshold, and becomes black.
    assert "40 crops, none brighter than 19\n" in run(BUILD / "bin/own_transformer", shades)


def test_a_data_set_of_ones_own_is_split_and_transformed():
    output = run(BUILD / "bin/own_dataset")
    assert output.startswith("features: float32 (1, 32, 32)\n")
    assert output.count("400 pictures") == 2
