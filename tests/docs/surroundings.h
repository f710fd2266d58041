#pragma once

// What the C++ samples of the manual may use without showing where it comes from.

#include <fstream>
#include <iostream>
#include <thread>

#include <headrace/train.h>

namespace hr = headrace;

extern hr::Dataset data;
extern std::shared_ptr<const hr::ExampleReader> reader;
extern hr::Schema schema;
extern hr::Scheme scheme;
extern hr::Pipeline pipeline;
extern hr::DataStream stream, train, valid, labelled, unlabelled;
extern hr::RandomShuffleQueue queue;
extern hr::Loader loader;
extern hr::Batch batch;
extern hr::Model model;
extern hr::Trainer trainer;
extern std::size_t rank, epochs;
extern std::ofstream file;

void use(const auto&... anything);
void log(const std::string& message);
void save(const std::string& state);
std::string load();
std::vector<hr::Batch> parts();
hr::Example simulate(hr::Random& random);

struct Database {
  std::size_t count() const;
  std::vector<std::uint8_t> fetch(std::size_t row, const std::stop_token& stop) const;
};
