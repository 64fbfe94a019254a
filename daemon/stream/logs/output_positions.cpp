#include "daemon/stream/logs/output_positions.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "daemon/base/throttled_log.h"
#include "daemon/store/codec.h"

namespace mife {

// The journal's thread saves the first positions, and a bulk thread the others.
struct OutputPositions::File {
  std::unique_ptr<Snapshot> snapshot;
  std::mutex mutex;
  std::uint64_t last_saved = 0;

  void save(StoredPositions positions, std::uint64_t number) {
    const std::scoped_lock lock(mutex);
    if (number <= last_saved) return;
    snapshot->draft(
        [&](const PieceSink& sink) { encode([&](Fields& field) { positions.store(field); }, sink); });
    snapshot->commit();
    last_saved = number;
  }
};

StoredPositions StoredPositions::load(Snapshot& snapshot, std::uint64_t first_epoch,
                                      std::vector<std::string>& damage) {
  StoredPositions stored;
  std::string problem;
  try {
    const Snapshot::Loaded loaded = snapshot.load([&](const StoredBytes& bytes, auto...) {
      decode([&](Fields& field) { stored.store(field); }, bytes);
    });
    if (!loaded.damaged.empty()) problem = "are damaged, and set aside as " + loaded.damaged;
  } catch (const BadState&) {
    problem = "cannot be read";
  }
  if (problem.empty()) return stored.first_epoch == first_epoch ? stored : StoredPositions();
  damage.push_back(fmt::format("the outputs' positions {}. Each output sends all kept rows again", problem));
  return {.are_lost = true};
}

OutputPositions::OutputPositions(std::string stream, std::unique_ptr<Snapshot> snapshot, const Feed& feed,
                                 AsyncLog& journal, Threads threads)
    : stream_(std::move(stream)), feed_(feed), journal_(journal), threads_(std::move(threads)) {
  if (!snapshot) return;
  file_ = std::make_shared<File>();
  file_->snapshot = std::move(snapshot);
}

void OutputPositions::resume(const StoredPositions& stored, const std::vector<OutputSettings>& outputs) {
  for (const auto& [name, position] : stored.by_output) {
    OutputStatus& output = outputs_[name] = {.position = position, .stored_row = position.row};
    output.position.row = std::min(position.row, feed_.next_row());  // Damage may have cost the last rows.
  }
  if (!add_and_forget(outputs, stored.are_lost) || !file_) return;
  journal_.prepare_with(
      [file = file_, positions = current(), number = ++saves_] { file->save(positions, number); });
  // Saving starts with the first `follow` or `tick`, since a constructor that throws must leave no task
  // behind.
  has_changed_ = is_due_ = true;
}

void OutputPositions::follow(const std::vector<OutputSettings>& outputs) {
  if (add_and_forget(outputs, false)) has_changed_ = is_due_ = true;
  save_if_due();
}

bool OutputPositions::add_and_forget(const std::vector<OutputSettings>& outputs, bool from_oldest) {
  bool has_changed = std::erase_if(outputs_, [&](const auto& entry) {
                       const auto output = std::ranges::find(outputs, entry.first, &OutputSettings::name);
                       return output == outputs.end() || !output->takes(stream_);
                     }) > 0;
  for (const OutputSettings& output : outputs) {
    if (!output.takes(stream_) || outputs_.contains(output.name)) continue;
    const bool goes_back =
        feed_.next_row() > 0 && (from_oldest || output.start == OutputSettings::Start::oldest);
    outputs_[output.name].position = {.row = goes_back ? 0 : feed_.next_row(), .seeks_oldest = goes_back};
    has_changed = true;
  }
  return has_changed;
}

OutputStatus* OutputPositions::find(const std::string& output) {
  const auto found = outputs_.find(output);
  return found != outputs_.end() ? &found->second : nullptr;
}

void OutputPositions::note_change(bool is_urgent) {
  has_changed_ = true;
  is_due_ = is_due_ || is_urgent || is_winding_down_;
  save_if_due();
}

void OutputPositions::tick() {
  mark_time();
  if (ticks_to_wait_ > 0) --ticks_to_wait_;
  is_due_ = is_due_ || (has_changed_ && ticks_to_wait_ == 0);
  save_if_due();
}

void OutputPositions::wind_down() {
  is_winding_down_ = true;
  is_due_ = has_changed_;
  save_if_due();
}

StoredPositions OutputPositions::current() const {
  StoredPositions positions{feed_.first_epoch()};
  for (const auto& [name, output] : outputs_) positions.by_output[name] = output.position;
  return positions;
}

void OutputPositions::save_if_due() {
  constexpr std::uint64_t ticks_per_save = 5;  // Each save is two syncs, and there may be a thousand streams.
  // A stream with no event leaves nothing in the store.
  if (!file_ || !is_due_ || is_saving_ || journal_.durable_end() == 0) return;
  threads_.bulk_disk([this, positions = current(), number = ++saves_] {
    bool is_saved = false;
    attempt("storing the positions of the outputs of stream " + stream_, [&] {
      file_->save(positions, number);
      is_saved = true;
    });
    threads_.network([this, positions, is_saved] {
      is_saving_ = false;
      has_changed_ = has_changed_ || !is_saved;
      for (const auto& [name, position] : positions.by_output) {
        if (OutputStatus* output = is_saved ? find(name) : nullptr) output->stored_row = position.row;
      }
      save_if_due();
    });
  });
  is_saving_ = true;
  has_changed_ = is_due_ = false;
  ticks_to_wait_ = ticks_per_save;
}

void OutputPositions::mark_time() {
  constexpr std::size_t most_marks = 512;
  std::uint64_t slowest = feed_.next_row();
  for (const auto& [name, output] : outputs_) slowest = std::min(slowest, output.position.row);
  if (marks_.empty() || marks_.back().end_row < feed_.next_row())
    marks_.push_back({feed_.next_row(), Clock::now()});
  while (!marks_.empty() && marks_.front().end_row <= slowest) marks_.pop_front();
  if (marks_.size() < most_marks) return;
  // Each pair becomes one mark, which dates all of their rows by the earlier.
  for (std::size_t pair = 0; pair < most_marks / 2; ++pair)
    marks_[pair] = {marks_[(2 * pair) + 1].end_row, marks_[2 * pair].time};
  marks_.resize(most_marks / 2);
}

OutputStatuses OutputPositions::status() const {
  OutputStatuses statuses = outputs_;
  for (auto& [name, output] : statuses) {
    output.lag_rows = feed_.next_row() - output.position.row;
    const auto mark = std::ranges::upper_bound(marks_, output.position.row, {}, &Mark::end_row);
    if (mark != marks_.end()) output.lag_s = std::chrono::duration<double>(Clock::now() - mark->time).count();
  }
  return statuses;
}

}  // namespace mife
