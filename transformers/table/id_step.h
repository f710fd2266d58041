#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "transformers/table/table_step.h"

namespace headrace::detail {

/// Makes ids, each column's in a range of its own, and adds them to the sources `into`.
class IdStep : public TableStep {
 public:
  IdStep(std::string name, std::vector<std::string> columns, std::vector<std::string> into);

  Schema output(Schema input) const final;
  void apply(std::vector<Source>& sources, BatchCall& call) const final;

 protected:
  /// The ids of one of a table's columns, or of a cross.
  struct IdColumn {
    std::string name;
    std::int64_t id_count;
  };

  /// Writes one column's ids into a batch. It is given ids from 0, and adds the column's offset.
  class IdWriter {
   public:
    IdWriter(std::span<std::int64_t> ids, std::size_t element, std::size_t width,
             std::int64_t offset)
        : ids_(ids), element_(element), width_(width), offset_(offset) {}

    void set(std::size_t row, std::int64_t id) const {
      ids_[row * width_ + element_] = offset_ + id;
    }

   private:
    std::span<std::int64_t> ids_;
    std::size_t element_;
    std::size_t width_;
    std::int64_t offset_;
  };

  /// A fitted step's constructor calls this for each element that the step adds.
  void add_id_column(std::string_view of, std::size_t id_count);

  /// Throws `UsageError` if it cannot take the input.
  virtual void check(const Schema& input) const { place_columns(input, columns(), name()); }
  virtual void write(const std::vector<Source>& sources, const BatchCall& call,
                     const std::vector<IdWriter>& ids) const = 0;

  static Option into_option(std::vector<std::string>& into) {
    return {"into", into, "The sources that get the ids."};
  }

 private:
  std::vector<std::string> into_;
  std::vector<IdColumn> id_columns_;
};

}  // namespace headrace::detail
