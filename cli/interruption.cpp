#include "interruption.h"

#include <array>
#include <atomic>
#include <csignal>

namespace headrace::cli {
namespace {

using Handler = void (*)(int);

constexpr std::array stop_signals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

std::atomic<int> received = 0;

void note(int signal) {
  int none = 0;  // Ctrl-C also ends whoever reads the output, and it is the cause.
  received.compare_exchange_strong(none, signal);
}

/// A signal that is ignored, as under nohup, stays so.
void replace_handlers(Handler from, Handler to) {
  for (const int signal : stop_signals) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != from) continue;
    action.sa_handler = to;
    // Every further write to a closed pipe raises its signal again.
    action.sa_flags = SA_RESTART | (signal == SIGPIPE ? 0 : SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

Interruption::Interruption(Ending ending) : ending_(ending) {
  replace_handlers(SIG_DFL, note);
}

Interruption::~Interruption() {
  replace_handlers(note, SIG_DFL);
  if (requested() && ending_ == Ending::by_signal) std::raise(received);
}

bool Interruption::requested() const {
  return received != 0;
}

int status_after_signal() {
  return received != 0 ? 128 + received : 0;
}

}  // namespace headrace::cli
