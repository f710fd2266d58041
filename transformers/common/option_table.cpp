#include "transformers/common/option_table.h"

#include <algorithm>

namespace headrace::detail {

Option Option::left_out_if(bool is_implied) const {
  Option result = *this;
  result.is_left_out_ = is_implied;
  return result;
}

Option Option::placed(Place place) const {
  Option result = *this;
  result.place_ = place;
  return result;
}

OptionTable joined(OptionTable first, const OptionTable& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void read_options(const OptionTable& table, Arguments& arguments) {
  for (const Option& option : table) {
    // A missing list of names is an empty one, and the transformer says what it needs in it.
    const bool is_required = option.place_ == Option::Place::required && option.type_ != "names";
    if (arguments.gives(option.name_, is_required)) option.read_(arguments);
  }
}

std::string options_text(std::string_view name, const OptionTable& table,
                         const OptionTable& defaults) {
  const auto is_default = [&](const Option& option, const std::string& text) {
    if (option.place_ == Option::Place::required) return false;
    const std::string usual = std::ranges::find(defaults, option.name_, &Option::name_)->text_();
    return text == usual || (text == "-0" && usual == "0");
  };
  std::vector<std::string> parts;
  std::vector<std::string> last_parts;
  for (const Option& option : table) {
    const std::string text = option.text_();
    if (text.empty() || option.is_left_out_ || is_default(option, text)) continue;
    const bool is_bare = option.place_ <= Option::Place::leading;
    (option.place_ == Option::Place::last ? last_parts : parts)
        .push_back(is_bare ? text : std::string(option.name_) + "=" + text);
  }
  parts.insert(parts.end(), last_parts.rbegin(), last_parts.rend());
  return call_text(name, parts);
}

std::vector<OptionDescription> describe_options(const OptionTable& defaults) {
  std::vector<OptionDescription> descriptions;
  for (const Option& option : defaults) {
    const bool is_required = option.place_ == Option::Place::required;
    descriptions.push_back({.name = std::string(option.name_),
                            .type = std::string(option.type_),
                            .choices = {option.choices_.begin(), option.choices_.end()},
                            .is_required = is_required,
                            .is_positional = option.place_ <= Option::Place::positional,
                            .default_text = is_required ? "" : option.text_(),
                            .doc = std::string(option.doc_)});
  }
  return descriptions;
}

}  // namespace headrace::detail
