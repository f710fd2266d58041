#pragma once

// Brings other data to what a run's pipeline was given when it trained.

#include "training/run/saved/notes.h"

namespace headrace::detail {

/// The source that a model's features are made of; null if that is not plain.
const SourceSpec* features_in(const Schema& schema);

/// The notes that say what `pipeline` was given. `other` is more data that the model learnt from or
/// was validated on: a size that the two do not share is none that the model needs.
Notes input_notes(const Dataset& data, const Pipeline& pipeline, const Dataset& other);

/// A bare array has no file to say what its values mean, and nothing to decode.
enum class InputForm { data_set, array };

/// `pipeline`, which is one of the saved run's, for the bare stream `data`: it first renames the
/// features, and converts and resizes images, as far as need be.
Pipeline adapted(const Pipeline& pipeline, const Checkpoint& saved, const DataStream& data,
                 InputForm form = InputForm::data_set);

}  // namespace headrace::detail
