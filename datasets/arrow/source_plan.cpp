#include "datasets/arrow/source_plan.h"

#include <algorithm>
#include <functional>
#include <set>

#include "datasets/common/passed_over.h"
#include "datasets/common/role_words.h"
#include "datasets/table/targets.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

using Role = ArrowColumn::Role;
using ColumnTest = std::function<bool(const ArrowColumn&)>;

bool is_picture(const ArrowColumn& column) {
  return column.holds_images() && !is_named_as_annotation(column.name);
}

/// The one column that passes `test`; null if none or several do.
ArrowColumn* sole_column(std::vector<ArrowColumn>& columns, const ColumnTest& test) {
  if (std::ranges::count_if(columns, test) != 1) return nullptr;
  return &*std::ranges::find_if(columns, test);
}

class SourcePlanner {
 public:
  SourcePlanner(const ArrowInput& input, bool are_asked_for, ArrowPlan& plan)
      : input_(input),
        plan_(plan),
        columns_(plan.columns),
        reads_all_(are_asked_for || std::ranges::none_of(columns_, &ArrowColumn::holds_images)) {
    for (ArrowColumn& column : columns_) column.source = column.name;
  }

  /// Beside the images themselves, a file's name only says where one came from. Of several columns
  /// of paths, the others may be addresses or thumbnails.
  void settle_paths() {
    const auto is_held = [](const ArrowColumn& column) { return column.role == Role::image; };
    const bool has_bytes = std::ranges::any_of(columns_, is_held);
    const auto is_rival = [](const ArrowColumn& column) {
      return column.role == Role::image_path && is_picture(column);
    };
    for (ArrowColumn& column : columns_) {
      if (column.role != Role::image_path || !has_bytes) continue;
      column.role = Role::scalar;
      file_names_.insert(column.number);
    }
    if (reads_all_ || std::ranges::count_if(columns_, is_rival) < 2) return;
    const auto first = std::ranges::find_if(columns_, is_rival);
    fail<DataError>("{}: the columns {} and {} both name images; say which to read with columns",
                    input_.name(), quoted_cell(first->name),
                    quoted_cell(std::find_if(first + 1, columns_.end(), is_rival)->name));
  }

  void choose_target() {
    const auto is_annotation = [&](const ArrowColumn& column) {
      return is_caption(column) || column.role == Role::array ||
             (column.holds_images() && !is_picture(column));
    };
    const bool takes_any = !reads_all_ && std::ranges::none_of(columns_, is_annotation);
    const std::vector<ColumnTest> signs = {
        [](const ArrowColumn& column) { return is_target_name(column.name); },
        [&](const ArrowColumn& column) { return !field(column).class_names.empty(); },
        [](const ArrowColumn& column) {
          return is_named_as_label(column.name) || is_among(column.name, " category ");
        },
        [&](const ArrowColumn& column) { return takes_any && may_be_label(column); }};
    for (const ColumnTest& sign : signs) {
      for (std::size_t place = 0; place < columns_.size(); ++place) {
        const ArrowColumn& column = columns_[place];
        if ((column.role != Role::scalar && column.role != Role::array) || !sign(column)) continue;
        if (plan_.target) refuse_rivals(columns_[*plan_.target], column);
        plan_.target = place;
      }
      if (plan_.target) return;
    }
  }

  void leave_out_unread() {
    std::vector<ArrowColumn> read;
    std::vector<std::string> unread;
    std::vector<std::string> empty;
    const std::optional<std::size_t> target = plan_.target;
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      ArrowColumn& column = columns_[place];
      if (place == target) {
        column.source = "targets";
        plan_.target = read.size();
        read.push_back(column);
      } else if (field(column).values().type == ArrowField::Type::null) {
        empty.push_back(column.name);
      } else if (reads_all_ || column.role != Role::scalar || is_caption(column)) {
        read.push_back(column);
      } else {
        unread.push_back(column.name);
      }
    }
    pass_over(plan_.account, "column", unread, "columns names those to read");
    pass_over(plan_.account, "empty column", empty, "");
    columns_ = std::move(read);
  }

  void name_sources() {
    const auto is_input = [](const ArrowColumn& column) { return column.source != "targets"; };
    const auto is_image = [&](const ArrowColumn& column) {
      return is_input(column) && is_picture(column);
    };
    ArrowColumn* features = sole_column(columns_, is_image);
    if (features == nullptr) {
      features = sole_column(columns_, [&](const ArrowColumn& column) {
        return is_image(column) && is_picture_word(column.name);
      });
    }
    if (std::ranges::none_of(columns_, &ArrowColumn::holds_images)) {
      features = sole_column(columns_, [&](const ArrowColumn& column) {
        return is_input(column) && column.role == Role::array;
      });
    }
    const bool is_free = std::ranges::count(columns_, "features", &ArrowColumn::source) == 0;
    if (features != nullptr && is_free) features->source = "features";
    if (std::ranges::count(columns_, "targets", &ArrowColumn::source) < 2) return;
    fail<DataError>("{}: the column 'targets' is not the target; rename it, or leave it out",
                    input_.name());
  }

 private:
  const ArrowField& field(const ArrowColumn& column) const { return input_.field(column.number); }

  bool is_caption(const ArrowColumn& column) const {
    return field(column).values().type == ArrowField::Type::text &&
           is_among(column.name, " caption captions text prompt ");
  }

  bool may_be_label(const ArrowColumn& column) const {
    const bool is_bookkeeping =
        is_among(column.name, " id idx index image_id split ") || column.name == "Unnamed: 0";
    return column.role == Role::scalar && !is_bookkeeping && !file_names_.contains(column.number);
  }

  [[noreturn]] void refuse_rivals(const ArrowColumn& first, const ArrowColumn& second) const {
    fail<DataError>(
        "{}: the target could be the column {} or {}; say which with target (--target), or give "
        "--task none for no labels",
        input_.name(), quoted_cell(first.name), quoted_cell(second.name));
  }

  const ArrowInput& input_;
  ArrowPlan& plan_;
  std::vector<ArrowColumn>& columns_;
  /// Whether every column is read. If not, numbers and words beside images are taken for notes.
  bool reads_all_;
  std::set<std::size_t> file_names_;
};

}  // namespace

void plan_sources(const ArrowInput& input, TableTask task, bool are_asked_for, ArrowPlan& plan) {
  SourcePlanner planner(input, are_asked_for, plan);
  planner.settle_paths();
  if (!plan.target && task != TableTask::none && plan.columns.size() > 1) planner.choose_target();
  planner.leave_out_unread();
  if (plan.columns.empty()) fail<DataError>("{}: all of its cells are null", input.name());
  planner.name_sources();
}

}  // namespace headrace::detail
