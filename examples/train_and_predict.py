"""Trains Headrace's own small model on labelled photographs, and names the class of new ones.

usage: python train_and_predict.py dogs-vs-cats/train dogs-vs-cats/test1

The run is saved in the folder `pets`, and goes on from there if it was interrupted.
"""

import sys

import headrace as hr

labelled, new = sys.argv[1:]

result = hr.train(hr.open(labelled), valid_fraction=0.2, epochs=40, folder="pets", resume=True)
print(result.epochs[-1].valid)

predictions = hr.SavedRun("pets").predict(new)
for key, names in zip(predictions.keys, predictions.top_names, strict=True):
    print(f"{key}: {names[0]}")
