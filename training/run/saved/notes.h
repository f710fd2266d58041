#pragma once

// What a run keeps in its checkpoints' notes. The comment on `save_checkpoint` lists them.

#include <filesystem>
#include <map>
#include <optional>
#include <sstream>
#include <string>

#include "headrace/checkpoint.h"
#include "src/base/core/fail.h"

namespace headrace::detail {

using Notes = std::map<std::string, std::string>;

inline constexpr const char* valid_pipeline_note = "validation_pipeline";
inline constexpr const char* layout_note = "table_layout";
inline constexpr const char* orientation_note = "ignore_orientation";
/// Comes before the notes on the input, for the training data's if the validation data's differ.
inline constexpr const char* training_input_prefix = "training_";
/// The optimizers, the schedule and the clipping, for people.
inline constexpr const char* learning_note = "learning";

/// Empty if there is none.
inline std::string note_in(const Notes& notes, const std::string& name) {
  const auto found = notes.find(name);
  return found == notes.end() ? "" : found->second;
}

/// Reads a note's fields, which have spaces between them. False if there is no such note.
template <typename... Fields>
bool read_note(const Notes& notes, const std::string& name, Fields&... fields) {
  if (!notes.contains(name)) return false;
  std::istringstream text(notes.at(name));
  text.imbue(std::locale::classic());
  if (!(text >> ... >> fields)) fail<DataError>("checkpoint: its note '{}' is damaged", name);
  return true;
}

/// `path`, or if that is a run's folder, its model's file.
std::filesystem::path model_path(std::filesystem::path path);

}  // namespace headrace::detail
