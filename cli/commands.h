#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "headrace/headrace.h"
#include "headrace/loss.h"
#include "headrace/stages.h"

namespace headrace::cli {

/// The flags that say which examples to load, and how.
struct DataFlags {
  std::string path{};
  std::string format{};
  std::string encoding{};
  std::string split{};
  std::string subset{};
  bool ignore_orientation = false;
  bool accept_damage = false;
  TableOptions table{};
  ImageListOptions list{};
  DiskCacheOptions disk_cache{};
  std::vector<std::string> classes{};
  std::optional<std::int64_t> first_label{};
  std::optional<std::string> pipeline{};
  std::size_t batch_size = 128;
  std::size_t epochs = 1;
  StreamOptions stream{};
  LoaderOptions loader{};
  /// Whether `loader.cache_bytes` was given, for a command whose default is not 0.
  bool has_cache_size = false;
  bool balance_classes = false;
  std::size_t repeats = 1;
  bool block_shuffle = false;
  BlockShuffledScheme blocks{};
};

struct ExportFlags {
  DataFlags data{};
  std::string out{};
  bool shuffle = false;
  std::size_t start_batch = 0;
};

struct InspectFlags {
  /// Small batches, because those of whole photographs are large and a sheet needs few.
  DataFlags data{.batch_size = 8};
  std::optional<std::string> sheet{};
  bool json = false;
};

struct PackFlags {
  DataFlags data{};
  std::string out{};
  std::optional<int> jpeg_quality{};
  bool shuffle = false;
};

struct IndexFlags {
  std::string shards{};
  std::optional<std::string> out{};
  std::string target{};
};

/// The paths of the reports that are wanted; an empty `csv` means standard output.
struct ReportFlags {
  bool json = false;
  std::optional<std::string> csv{};
  std::optional<std::string> trace{};
  std::optional<std::string> html{};

  bool prints_csv() const { return csv && csv->empty(); }
};

struct ProfileFlags {
  DataFlags data{};
  double step_ms = 0;
  ReportFlags reports{};
};

struct TrainFlags {
  /// Its batch size and epochs are 0 unless they were given, since the run has its own defaults.
  DataFlags data{.batch_size = 0, .epochs = 0};
  bool has_seed = false;
  std::optional<std::string> valid{};
  std::string valid_split{};
  std::string valid_subset{};
  std::optional<double> valid_fraction{};
  std::optional<std::string> valid_pipeline{};
  std::optional<std::string> model{};
  std::optional<std::string> optimizer{};
  std::optional<std::string> wide_optimizer{};
  std::optional<Loss> loss{};
  std::optional<std::string> lr_schedule{};
  std::optional<double> clip_norm{};
  std::optional<double> label_smoothing{};
  std::vector<double> class_weights{};
  bool balances_class_weights = false;
  std::string device = "auto";
  bool tf32 = false;
  StageOptions stages{};
  /// 0 never stops early.
  std::size_t patience = 0;
  /// At 0, `checkpoint_seconds` decides when to save.
  std::size_t checkpoint_every = 0;
  double checkpoint_seconds = 600;
  std::optional<std::string> out{};
  bool resume = false;
  bool overwrite = false;
  std::optional<std::string> init{};
  std::optional<std::string> tensorboard{};
  ReportFlags reports{};
};

/// For a command that runs a saved model.
struct ModelFlags {
  std::string path{};
  std::string device = "auto";
  /// Whether to take only the examples that the run held out.
  bool held_out = false;
};

struct EvaluateFlags {
  ModelFlags model{};
  DataFlags data{};
  bool json = false;
};

struct PredictFlags {
  ModelFlags model{};
  DataFlags data{};
  std::string out{};
  std::size_t top = 1;
};

struct DevicesFlags {
  bool check = false;
  bool json = false;
};

void run_devices(const DevicesFlags& flags);
void run_evaluate(const EvaluateFlags& flags);
void run_export(const ExportFlags& flags);
void run_index(const IndexFlags& flags);
void run_inspect(const InspectFlags& flags);
void run_pack(const PackFlags& flags);
void run_predict(const PredictFlags& flags);
void run_profile(const ProfileFlags& flags);
void run_train(const TrainFlags& flags);

/// Its message is printable, and goes on with the list of commands.
class NoCommand : public UsageError {
 public:
  using UsageError::UsageError;
};

/// Reads the arguments and runs the command that they name. Bad ones are a `UsageError`.
void run_command_line(int count, const char* const* arguments);

}  // namespace headrace::cli
