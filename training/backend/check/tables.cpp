#include <algorithm>

#include "training/backend/check/trial.h"

namespace headrace::detail::check {
namespace {

struct EmbeddingCase {
  Pooling pooling;
  std::size_t width;
  std::size_t examples;
  /// The ids in each bag, or if the bags are ragged the most that one has.
  std::size_t length;
  bool is_ragged;
  bool has_weights;
};

constexpr std::size_t trial_table_rows = 50;

struct PlainBags {
  PlainBags(Trial& trial, const EmbeddingCase& each) : takes_mean(each.pooling == Pooling::mean) {
    for (std::size_t example = 0; example < each.examples; ++example) {
      const bool is_empty = each.is_ragged && example % 3 == 0;
      const std::size_t length = each.is_ragged ? trial.below(each.length + 1) : each.length;
      example_of.insert(example_of.end(), is_empty ? 0 : length, example);
      offsets.push_back(std::ssize(example_of));
    }
    ids.resize(example_of.size());
    for (std::int64_t& id : ids) id = trial.below(trial_table_rows);
    weights = trial.noise(each.has_weights ? ids.size() : 0);
  }

  /// What an entry's row is multiplied by.
  double factor(std::size_t entry) const {
    const std::size_t example = example_of[entry];
    const double weight = weights.empty() ? 1 : weights[entry];
    return takes_mean ? weight / (offsets[example + 1] - offsets[example]) : weight;
  }

  bool takes_mean;
  std::vector<std::int64_t> offsets = {0};
  std::vector<std::size_t> example_of;
  std::vector<std::int64_t> ids;
  std::vector<float> weights;
};

std::vector<std::int64_t> download_rows(Backend& backend, const RowGradient& gradient) {
  std::vector<std::int64_t> rows(gradient.count);
  backend.download_bytes(gradient.rows, rows.size() * sizeof(std::int64_t), rows.data());
  return rows;
}

void check_embedding_gradient(Trial& trial, const EmbeddingCase& each, const PlainBags& bags,
                              const SourceView& loaded, const Operand& from) {
  const Operand values = trial.operand(bags.ids.size(), each.width);
  const auto numbers = trial.backend().allocate<std::int64_t>(bags.ids.size());
  const RowGradient gradient{numbers.get(), values.data(), bags.ids.size(), each.width};
  trial.backend().embedding_gradient(from.matrix, loaded, each.pooling, gradient);
  trial.expect("embedding_gradient", values, [&](std::size_t entry, std::size_t column) {
    const std::size_t first =
        each.pooling == Pooling::concat ? entry % each.length * each.width : 0;
    return PlainSum(bags.factor(entry) * from.at(first + column, bags.example_of[entry]))
        .estimate();
  });
  const bool are_ids = download_rows(trial.backend(), gradient) == bags.ids;
  trial.expect("whether a gradient's rows are the ids", are_ids ? 1 : 0, {1});
}

void check_embedding(Trial& trial, const EmbeddingCase& each) {
  const PlainBags bags(trial, each);
  const bool is_concat = each.pooling == Pooling::concat;
  const std::size_t rows = is_concat ? each.length * each.width : each.width;
  const bool has_gaps =
      each.is_ragged && 4 * each.width <= trial.backend().widest_interleaved_row();
  const Operand table = trial.operand(trial_table_rows, has_gaps ? 4 * each.width : each.width);
  ConstMatrix weights = table.matrix;
  weights.columns = each.width;
  const Operand output = trial.operand(rows, each.examples);
  BatchView batch{each.examples, {{bags.weights, bags.ids}}};
  if (each.is_ragged) batch.inputs[0].offsets = bags.offsets;
  trial.backend().load({&batch, 1});
  trial.backend().embed(weights, batch.inputs[0], each.pooling, output.matrix);
  trial.expect("embed", output, [&](std::size_t row, std::size_t example) {
    const std::size_t first = bags.offsets[example] + row / each.width;
    const std::size_t end = is_concat ? first + 1 : bags.offsets[example + 1];
    PlainSum sum;
    for (std::size_t entry = first; entry < end; ++entry) {
      sum.add(bags.factor(entry) * table.at(bags.ids[entry], row % each.width));
    }
    return sum.estimate();
  });
  check_embedding_gradient(trial, each, bags, batch.inputs[0], trial.operand(rows, each.examples));
}

struct MergeCase {
  std::size_t count;
  std::size_t width;
  std::size_t table_rows;
  /// The share of the entries that name one and the same row.
  std::size_t percent_alike;
};

/// The values are small whole numbers, so that their sums are exact in any order.
void check_merge(Trial& trial, MergeCase each) {
  Backend& backend = trial.backend();
  std::vector<std::int64_t> rows(each.count);
  std::vector<float> values(each.count * each.width);
  std::vector<float> sums(each.table_rows * each.width);
  std::vector<bool> is_named(each.table_rows);
  for (std::size_t entry = 0; entry < each.count; ++entry) {
    const bool is_alike = trial.below(100) < each.percent_alike;
    rows[entry] = is_alike ? each.table_rows / 2 : trial.below(each.table_rows);
    is_named[rows[entry]] = true;
    for (std::size_t column = 0; column < each.width; ++column) {
      values[entry * each.width + column] = 1 + trial.below(7);
      sums[rows[entry] * each.width + column] += values[entry * each.width + column];
    }
  }
  const Operand table = trial.operand(each.table_rows, each.width);
  const Operand merged = trial.operand(each.count, each.width, values);
  const auto numbers = trial.upload(rows);
  const RowGradient gradient{numbers.get(), merged.data(), each.count, each.width};
  backend.merge_rows(gradient);

  rows = download_rows(backend, gradient);
  const std::size_t distinct = std::count(is_named.begin(), is_named.end(), true);
  const auto is_row = [&](std::size_t row) { return row < each.table_rows; };
  const bool is_laid_out =
      std::all_of(rows.begin(), rows.begin() + distinct, is_row) &&
      std::count(rows.begin(), rows.end(), RowGradient::no_row) + distinct == each.count;
  trial.expect("whether the distinct rows come first", is_laid_out ? 1 : 0, {1});
  if (!is_laid_out) return;
  trial.expect("merge_rows", merged, [&](std::size_t entry, std::size_t column) {
    return Estimate{entry < distinct ? sums[rows[entry] * each.width + column] : 0};
  });
  backend.scatter_rows(gradient, table.data());
  trial.expect("scatter_rows", table, [&](std::size_t row, std::size_t column) {
    return Estimate{is_named[row] ? sums[row * each.width + column] : table.at(row, column)};
  });
}

}  // namespace

void check_embeddings(Trial& trial) {
  for (const EmbeddingCase& each :
       trial.cases<EmbeddingCase>({{Pooling::concat, 1, 1, 1, false, false},
                                   {Pooling::concat, 5, 70, 20, false, true},
                                   {Pooling::sum, 1, 70, 39, false, false},
                                   {Pooling::sum, 2, 1, 4, true, true},
                                   {Pooling::sum, 3, 20, 70, true, true},
                                   {Pooling::mean, 16, 9, 5, false, false},
                                   {Pooling::mean, 70, 25, 6, true, true}},
                                  {{Pooling::concat, 16, 3000, 26, false, false},
                                   {Pooling::sum, 1, 12000, 39, false, true},
                                   {Pooling::mean, 64, 6000, 8, true, false}})) {
    check_embedding(trial, each);
  }
}

void check_merges(Trial& trial) {
  // Around the sizes at which a GPU's tree of sums gains a level.
  for (const MergeCase each : trial.cases<MergeCase>(
           {{0, 1, 4, 0},
            {1, 2, 4, 0},
            {2, 1, 4, 100},
            {65, 3, 1000, 0},
            {300, 40, 20, 30},
            {4096, 1, 8, 100},
            {4097, 1, 8, 100},
            {9000, 2, 700, 60},
            {8200, 1, 20000, 10}},
           {{40000, 1, 1 << 22, 0}, {100000, 16, 5000, 10}, {600000, 1, 100000, 70}})) {
    check_merge(trial, each);
  }
}

}  // namespace headrace::detail::check
