#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "headrace/atomic_file.h"
#include "headrace/loader.h"
#include "headrace/schema.h"
#include "headrace/trainer.h"

namespace headrace {

/// A run at one moment, as plain values that share nothing with the trainer. Any part may be empty.
struct Checkpoint {
  /// Named and laid out as in PyTorch.
  std::map<std::string, Tensor> weights{};
  /// All else that the next step depends on. Without it, the file is a PyTorch state dict.
  std::map<std::string, Tensor> optimizer_state{};
  /// The model's text, for `parse_model`.
  std::string model{};
  std::optional<Loss> loss{};
  /// What the model takes, with the classes.
  Schema schema{};
  /// The pipeline's text, for `parse_pipeline`, with all that was fitted.
  std::string pipeline{};
  /// The loader's place, for `Loader::restore`; empty for a sequential stream.
  std::string loader_state{};
  /// Whatever you want to keep with it.
  std::map<std::string, std::string> notes{};
};

/// Copies the state after the latest step. A weight that is not finite is an `Error`, so that a
/// run which has diverged never replaces a good checkpoint.
Checkpoint take_checkpoint(const Trainer& trainer, const Loader& loader);

/// Sets the weights, and the optimizer's state if the checkpoint has one. If they are another
/// model's or another optimizer's, it is a `UsageError` and nothing changes.
void restore(Trainer& trainer, const Checkpoint& checkpoint);

/// Restores the trainer, and takes the loader to its saved place.
void restore(Trainer& trainer, Loader& loader, const Checkpoint& checkpoint);

/// Sets the weights alone, for a new training on data of `schema`, which must be the trainer's. If
/// the classes differ in number, name or order, the layers that give the outputs keep the weights
/// that they have, and their parameters' names are returned. Any other difference in the parameters
/// is a `UsageError`, and nothing changes.
std::vector<std::string> start_from(Trainer& trainer, const Schema& schema,
                                    const Checkpoint& checkpoint);

/// Writes one safetensors file, which appears whole or not at all.
///
/// Beside the weights, the file may hold the int64 `optimizer:steps`, and a tensor
/// `optimizer:PARAMETER.STATE` for each array that an optimizer keeps, as in
/// `optimizer:0.weight.exp_avg`. The rest is in its metadata:
///
/// - `headrace.version` is `2`. Version 1 lacks the sources' kinds; every later release reads both.
/// - `headrace.model`, `headrace.loss` and `headrace.pipeline` are text.
/// - `headrace.schema` is JSON with `classes` and `sources`. A source has `name`, `dtype`, `shape`,
///   `is_padded`, `id_count`, `is_channels_last` and `columns`, and where they are known, `kind`,
///   `belongs_to`, `box_format` and `is_upright`.
/// - `headrace.loader_state` is the loader's state, or empty.
/// - `headrace.note.NAME` is each note. A run writes `validation_pipeline`, `table_layout`,
///   `ignore_orientation`, `held_out`, `held_out_split`, `learning`, `input_name` and
///   `input_image`. The last two come again after `training_` if that data differs from
///   validation's. Only its checkpoint has `progress`, and a `setting.NAME` for each setting.
/// - `headrace.checksum` is 16 hexadecimal digits. It is XXH64, each time seeded with the last
///   result, of each other `headrace.` key and value, and then of each tensor's name, type (as in
///   `float32`), int64 shape and bytes, all in the order of their names.
///
/// In names and text, `%` is written `%25`. If the text is not UTF-8, each byte from 128 up is
/// written in that way too.
void save_checkpoint(const Checkpoint& checkpoint, const std::filesystem::path& path);

/// Writes a checkpoint into a file that you commit. To replace several files together, `finish`
/// them all before you `commit` any.
void write_checkpoint(const Checkpoint& checkpoint, AtomicFile& target);

/// Reads a safetensors file. One that is cut off or fails its checksum is a `DataError`, and one
/// from another program gives only weights.
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace headrace
