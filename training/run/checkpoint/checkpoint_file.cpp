// Lays a checkpoint out in a safetensors file, as docs/checkpoints.md specifies.

#include <algorithm>
#include <charconv>
#include <cstring>

#include <nlohmann/json.hpp>

#include "headrace/checkpoint.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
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
constexpr std::string_view checkpoint_version = "1";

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
  }
  return json.dump();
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
    const auto* dtype = std::ranges::find(dtype_names, source.at("dtype").get<std::string>());
    if (dtype == dtype_names.end()) throw std::invalid_argument("a source has an unknown type");
    schema.sources.push_back({unescaped(source.at("name").get<std::string>()),
                              static_cast<DType>(dtype - dtype_names.begin()), source.at("shape"),
                              source.at("is_padded"), source.at("id_count"),
                              source.at("is_channels_last"),
                              each(source.at("columns"), unescaped)});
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
  using namespace detail;
  Safetensors file{.metadata = {{"format", "pt"},
                                {version_key, std::string(checkpoint_version)},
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
  write_safetensors(file, path);
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  using namespace detail;
  Safetensors file = read_safetensors(path);
  const auto is_ours = [](const auto& entry) { return entry.first.starts_with("headrace."); };
  if (std::ranges::none_of(file.metadata, is_ours)) return {std::move(file.tensors)};

  const std::string checksum = checksum_of(file);
  const std::string& version = file.metadata[version_key];
  if (!version.empty() && version != checkpoint_version) {
    fail<DataError>("{}: it has version {}, and this release reads up to {}", path.native(),
                    version, checkpoint_version);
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
