#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

struct XmlElement {
  std::string name;
  std::string text;
  std::vector<XmlElement> children;

  /// The text of the first child of that name; empty if there is none.
  std::string operator[](std::string_view child) const;
};

/// The root of a short document in UTF-8, without attributes. It has no name if the text is not
/// XML, has a document type or nests over 16 deep. libexpat is loaded on first use.
XmlElement read_xml(std::string_view text);

}  // namespace headrace::detail
