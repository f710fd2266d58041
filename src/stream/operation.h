#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "headrace/schema.h"

namespace headrace::detail {

/// What stands behind a `Transformer`: a `Step`, or one of the kinds in `example_operations.h` and
/// `batch_operations.h`. It is immutable.
class Operation : public std::enable_shared_from_this<Operation> {
 public:
  Operation(std::string name, std::vector<std::string> which_sources);
  virtual ~Operation() = default;

  const std::string& name() const { return name_; }

  /// The operation as pipeline text.
  const std::string& text() const { return text_; }

  /// For whoever makes it, before it is shared. Until then, its text has only `which_sources`.
  void set_text(std::string text) { text_ = std::move(text); }

  /// What takes its place for validation data; null for nothing.
  virtual std::shared_ptr<const Operation> for_evaluation() const { return shared_from_this(); }

  /// For one that validation data leaves out: an operation that changes no value, but does to the
  /// sources' layout what this does, such as moving the channels first. Null if it does nothing so.
  virtual std::shared_ptr<const Operation> stand_in() const { return nullptr; }

  /// Whether it is one of several that make up the transformer before it, and share its stage.
  virtual bool is_part() const { return false; }

  /// Whether it declares some sources to be masks.
  virtual bool names_masks() const { return false; }

  /// Whether it gives all images, and all their masks, their channels first.
  virtual bool arranges_all_images() const { return false; }

  /// Whether it only gives an example another look, and leaves every source's type and shape.
  virtual bool only_augments() const { return false; }

 protected:
  const std::vector<std::string>& which_sources() const { return which_sources_; }

  /// A source that the user named. Only `targets` may be missing, and is then null, so that one
  /// pipeline serves data without labels too. Throws `UsageError`.
  const SourceSpec* find_source(const Schema& schema, const std::string& source) const;

  /// The indices of `which_sources`, or of all sources if it is empty. Throws `UsageError`.
  std::vector<std::size_t> named_or_all(const Schema& schema) const;

  /// The indices of `which_sources`, or if it is empty those that `selection.h` finds.
  std::vector<std::size_t> named_or_features(const Schema& schema) const;
  std::vector<std::size_t> named_or_images(const Schema& schema) const;

  /// Throws `UsageError` for a source whose channels are last.
  void require_channels_first(const SourceSpec& source) const;

 private:
  std::string name_;
  std::vector<std::string> which_sources_;
  std::string text_;
};

}  // namespace headrace::detail
