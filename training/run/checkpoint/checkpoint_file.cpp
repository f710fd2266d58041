// Lays a checkpoint out in a safetensors file, as the comment on `save_checkpoint` specifies.

#include <algorithm>
#include <charconv>
#include <cstring>

#include <nlohmann/json.hpp>

#include "headrace/checkpoint.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/kind_names.h"
#include "training/run/checkpoint/checksum.h"

namespace headrace {
namespace detail {
namespace {

constexpr const char* version_key = "headrace.version";
constexpr const char* model_key = "headrace.model";
constexpr const char* loss_key = "headrace.loss";
constexpr const char* schema_key = "headrace.schema";
constexpr const char* pipeline_key = "headrace.pipeline";
constexpr const char* loader_key = "headrace.loader_state";
constexpr const char* note_prefix = "headrace.note.";
constexpr const char* optimizer_prefix = "optimizer:";
/// The first lacks the sources' kinds, which are then left undeclared.
constexpr std::array<std::string_view, 2> checkpoint_versions = {"1", "2"};

/// Class names are file names, which need not be UTF-8 as the header must.
std::string escaped(const std::string& text) {
  using Handler = nlohmann::json::error_handler_t;
  const nlohmann::json json = text;
  const bool is_utf8 =
      json.dump(-1, ' ', false, Handler::ignore) == json.dump(-1, ' ', false, Handler::replace);
  std::string result;
  for (const unsigned char byte : text) {
    const bool is_plain = byte != '%' && (is_utf8 || byte < 0x80);
    result += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", byte);
  }
  return result;
}

std::string unescaped(const std::string& text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '%' && i + 2 < text.size()) {
      std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16);
      i += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

std::vector<std::string> each(std::vector<std::string> texts,
                              std::string (*convert)(const std::string&)) {
  for (std::string& text : texts) text = convert(text);
  return texts;
}

std::string schema_text(const Schema& schema) {
  nlohmann::json json = {{"sources", nlohmann::json::array()},
                         {"classes", each(schema.classes, escaped)}};
  for (const SourceSpec& spec : schema.sources) {
    json["sources"].push_back({{"name", escaped(spec.name)},
                               {"dtype", to_string(spec.dtype)},
                               {"shape", spec.shape},
                               {"is_padded", spec.is_padded},
                               {"id_count", spec.id_count},
                               {"is_channels_last", spec.is_channels_last},
                               {"columns", each(spec.columns, escaped)}});
    if (!spec.kind) continue;
    nlohmann::json& source = json["sources"].back();
    source["kind"] = to_string(*spec.kind);
    source["belongs_to"] = escaped(spec.belongs_to);
    source["box_format"] = box_format_names.at(static_cast<std::size_t>(spec.box_format));
    if (spec.is_upright) source["is_upright"] = *spec.is_upright;
  }
  return json.dump();
}

template <typename Enum>
Enum named_value(std::span<const std::string_view> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("a source has an unknown type or kind");
  return static_cast<Enum>(found - names.begin());
}

Schema parse_schema(const std::string& text) {
  // Converting it would drop a fraction, and is undefined past the type's range.
  const auto refuse_floats = [](int, nlohmann::json::parse_event_t, const nlohmann::json& value) {
    if (value.is_number_float()) throw std::invalid_argument("a size is no whole number");
    return true;
  };
  const nlohmann::json json = nlohmann::json::parse(text, refuse_floats);
  Schema schema{.classes = each(json.at("classes"), unescaped)};
  for (const nlohmann::json& source : json.at("sources")) {
    SourceSpec& spec = schema.sources.emplace_back(
        SourceSpec{unescaped(source.at("name").get<std::string>()),
                   named_value<DType>(dtype_names, source.at("dtype")), source.at("shape"),
                   source.at("is_padded"), source.at("id_count"), source.at("is_channels_last"),
                   each(source.at("columns"), unescaped)});
    if (!source.contains("kind")) continue;
    spec.kind = named_value<SourceKind>(kind_names, source.at("kind"));
    spec.belongs_to = unescaped(source.at("belongs_to").get<std::string>());
    spec.box_format = named_value<BoxFormat>(box_format_names, source.at("box_format"));
    if (source.contains("is_upright")) spec.is_upright = source.at("is_upright").get<bool>();
  }
  return schema;
}

Checkpoint read_parts(const Safetensors& file) {
  Checkpoint checkpoint{.model = unescaped(file.metadata.at(model_key)),
                        .schema = parse_schema(file.metadata.at(schema_key)),
                        .pipeline = unescaped(file.metadata.at(pipeline_key)),
                        .loader_state = unescaped(file.metadata.at(loader_key))};
  if (file.metadata.contains(loss_key)) checkpoint.loss = parse_loss(file.metadata.at(loss_key));
  for (const auto& [name, tensor] : file.tensors) {
    if (name.starts_with(optimizer_prefix)) {
      checkpoint.optimizer_state[unescaped(name.substr(std::strlen(optimizer_prefix)))] = tensor;
    } else {
      checkpoint.weights[unescaped(name)] = tensor;
    }
  }
  for (const auto& [key, value] : file.metadata) {
    if (!key.starts_with(note_prefix)) continue;
    checkpoint.notes[unescaped(key.substr(std::strlen(note_prefix)))] = unescaped(value);
  }
  return checkpoint;
}

}  // namespace
}  // namespace detail

void save_checkpoint(const Checkpoint& checkpoint, const std::filesystem::path& path) {
  AtomicFile file(path);
  write_checkpoint(checkpoint, file);
  file.commit();
}

void write_checkpoint(const Checkpoint& checkpoint, AtomicFile& target) {
  using namespace detail;
  Safetensors file{.metadata = {{"format", "pt"},
                                {version_key, std::string(checkpoint_versions.back())},
                                {model_key, escaped(checkpoint.model)},
                                {schema_key, schema_text(checkpoint.schema)},
                                {pipeline_key, escaped(checkpoint.pipeline)},
                                {loader_key, escaped(checkpoint.loader_state)}}};
  if (checkpoint.loss) file.metadata[loss_key] = to_string(*checkpoint.loss);
  for (const auto& [name, tensor] : checkpoint.weights) {
    if (name.starts_with(optimizer_prefix) || name == "__metadata__") {
      fail<UsageError>("save_checkpoint: a weight cannot be called '{}'", name);
    }
    file.tensors[escaped(name)] = tensor;
  }
  for (const auto& [name, tensor] : checkpoint.optimizer_state) {
    file.tensors[optimizer_prefix + escaped(name)] = tensor;
  }
  for (const auto& [key, value] : checkpoint.notes) {
    file.metadata[note_prefix + escaped(key)] = escaped(value);
  }
  file.metadata[checksum_key] = checksum_of(file);
  write_safetensors(file, target);
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  using namespace detail;
  Safetensors file = read_safetensors(path);
  const auto is_ours = [](const auto& entry) { return entry.first.starts_with("headrace."); };
  if (std::ranges::none_of(file.metadata, is_ours)) return {std::move(file.tensors)};

  const std::string checksum = checksum_of(file);
  const std::string& version = file.metadata[version_key];
  if (!version.empty() && std::ranges::count(checkpoint_versions, version) == 0) {
    fail<DataError>("{}: it has version {}, and this release reads up to {}", path.native(),
                    version, checkpoint_versions.back());
  }
  if (file.metadata[checksum_key] != checksum) {
    fail<DataError>("{}: it is damaged: its checksum is wrong", path.native());
  }
  try {
    return read_parts(file);
  } catch (const std::exception& error) {
    fail<DataError>("{}: its metadata is damaged ({})", path.native(), error.what());
  }
}

}  // namespace headrace
