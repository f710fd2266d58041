#pragma once

// The kinds of operation that look at more of an example than one source.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "headrace/example.h"
#include "headrace/pipeline.h"
#include "src/codecs/common/pixel_form.h"
#include "src/stream/step.h"

namespace headrace::detail {

/// Says what a stream's stored sources are, or how to decode them. It comes before all steps.
class InputChange : public Operation {
 public:
  using Operation::Operation;

  /// `forms` has an entry for each source. Throws `UsageError`.
  virtual void declare(const Reader& reader, Schema& schema,
                       std::vector<std::optional<PixelForm>>& forms) const = 0;
};

/// Runs one of several pipelines on each example.
class Choice : public Operation {
 public:
  using Operation::Operation;

  virtual const std::vector<Pipeline>& branches() const = 0;
  virtual std::size_t choose(Random& draws) const = 0;
};

/// Replaces an image, and all that belongs to it, by the results of several pipelines.
class Branching : public Operation {
 public:
  struct View {
    Pipeline pipeline;
    /// What the image is called in it. Empty for the image's name and the view's number.
    std::string name;
  };

  using Operation::Operation;

  /// The image's index. Throws `UsageError`.
  std::size_t select(const Schema& schema) const;
  virtual const std::vector<View>& views() const = 0;
};

/// Writes boxes in another format.
class BoxConversion : public Operation {
 public:
  using Operation::Operation;

  /// Throws `UsageError`.
  virtual std::vector<std::size_t> select(const Schema& schema) const = 0;
  virtual BoxFormat format() const = 0;
};

/// An operation on several sources of one example at once.
class ExampleStep : public Operation {
 public:
  using Operation::Operation;

  /// The sources that it is given.
  std::vector<std::size_t> select(const Schema& schema) const { return named_or_all(schema); }

  /// The sources that it adds, or gives a new type, shape or kind.
  virtual const std::vector<SourceSpec>& added() const = 0;

  /// It may change the tensors.
  virtual Example apply(Example sources, const PlacedExample& example,
                        std::uint64_t occurrence) const = 0;
};

}  // namespace headrace::detail
