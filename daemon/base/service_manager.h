// What the daemon tells systemd. Without systemd, these do nothing.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace mife {

void notify_ready(const std::string& status);
void notify_reloading();
void notify_stopping();
void notify_alive();

// How often `notify_alive` is due. Nothing if there is no watchdog.
std::optional<std::chrono::microseconds> watchdog_interval();

// If standard error is the journal, which has its own clock, lines then start with their priority.
void log_to_suit_the_journal();

}  // namespace mife
