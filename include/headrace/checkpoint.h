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
  /// For `parse_model`.
  std::string model{};
  std::optional<Loss> loss{};
  /// What the model takes, with the classes.
  Schema schema{};
  /// For `parse_pipeline`, with all that was fitted.
  std::string pipeline{};
  /// For `Loader::restore`; empty for a sequential stream.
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

/// The same, and it takes the loader to its saved place.
void restore(Trainer& trainer, Loader& loader, const Checkpoint& checkpoint);

/// Sets the weights alone, for a new training on data of `schema`, which must be the trainer's. If
/// the classes differ in number, name or order, the layers that give the outputs keep the weights
/// that they have, and their parameters' names are returned. Any other difference in the parameters
/// is a `UsageError`, and nothing changes.
std::vector<std::string> start_from(Trainer& trainer, const Schema& schema,
                                    const Checkpoint& checkpoint);

/// Writes one safetensors file, which appears whole or not at all.
void save_checkpoint(const Checkpoint& checkpoint, const std::filesystem::path& path);

/// The same into a file that you commit, as with others that belong to it.
void write_checkpoint(const Checkpoint& checkpoint, AtomicFile& target);

/// A file that is damaged is a `DataError`. One from another program gives only weights.
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace headrace
