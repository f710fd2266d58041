#pragma once

// The words with which public data sets name their folders of pictures and of annotations.

#include <algorithm>
#include <string_view>

#include "datasets/common/split_names.h"
#include "src/base/core/strings.h"

namespace headrace::detail {

/// Whether `word`, in any letter case, is one of `words`, which each have a space on either side.
inline bool is_among(std::string_view word, std::string_view words) {
  const bool is_number = word.empty() || word[0] <= '9';
  return !is_number && words.find(' ' + lower_case(word) + ' ') != std::string_view::npos;
}

inline bool is_picture_word(std::string_view word) {
  return is_among(word, " image images img imgs jpegimages pngimages leftimg8bit ");
}

inline bool is_annotation_word(std::string_view word) {
  return is_among(
      word,
      " mask masks annotation annotations ann label labels gt gtfine gtcoarse groundtruth seg"
      " segmentation segmentations segmentationclass segmentationobject trimaps depth target"
      " targets captions ");
}

inline bool is_depth_word(std::string_view word) {
  return is_among(word, " depth disparity ");
}

inline bool has_picture_word(std::string_view name) {
  return std::ranges::any_of(words_in_name(name), is_picture_word);
}

inline bool has_annotation_word(std::string_view name) {
  return std::ranges::any_of(words_in_name(name), is_annotation_word);
}

/// As in "shard" or "part": a word before a number that makes no class of it.
inline bool is_part_word(std::string_view word) {
  return is_among(word, " shard part batch chunk fold split image images train ");
}

}  // namespace headrace::detail
