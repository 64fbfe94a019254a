#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/assembly/row_assembler.h"
#include "core/projection/event.h"
#include "core/projection/recent_fit.h"
#include "core/projection/windows.h"

namespace mife {

// Turns a stream's events into its vectors. The daemon and `reduce --as-live` both run this.
//
//     readings -> RowAssembler -> rows -> CounterRates -> Windows -> vectors, with the Monitor's scores and
//     alarms
class Pipeline {
 public:
  using Sink = Windows::Sink;

  explicit Pipeline(StreamDefinition definition, const Parallel& parallel = serial);

  void apply(const Event& event, const Sink& sink);
  void close_rows_up_to(std::uint64_t row,
                        const Sink& sink);  // Of those that are open, whether or not they are due.
  void skip_to(std::uint64_t row, const Sink& sink) { windows_->skip_to(row, sink); }

  // The readings that the events since the last call could not put in a row.
  std::vector<LateReading> take_late() { return std::exchange(late_, {}); }

  // Why the last ModelCommand or MarkNormal was not carried out. Empty if it was.
  const std::string& refusal() const { return refusal_; }

  const StreamDefinition& definition() const { return definition_; }
  const Windows& windows() const { return *windows_; }
  const RowAssembler& assembler() const { return assembler_; }
  const ModelControl& control() const { return *control_; }
  const Monitor& monitor() const { return *monitor_; }
  void blame_each_row() { monitor_->blame_each_row(); }
  ModelStatus status() const { return control_->live().status(); }
  const Model* model() const { return control_->live().published().get(); }
  RecentFit recent_fit() const;
  std::vector<std::string> totalisers() const;

  void store(Fields& field);

 private:
  void start(const ModelStatus& from, std::uint64_t first_row);
  void take(const RowBatch& batch, const Sink& sink);
  void take(const Flush& flush, const Sink& sink);
  void take(const Retune& retune, const Sink& sink);
  void take(const Restart& restart, const Sink& sink);
  void take(const NewTags& added, const Sink& sink);
  void take(const ModelCommand& command, const Sink& sink);
  void take(const MarkNormal& mark, const Sink& sink);
  void take(const Readings& readings, const Sink& sink);
  void take(const SourceGone& gone, const Sink& sink) { assembler_.take(gone, assembled(sink)); }
  void take(const Tick& tick, const Sink& sink) { assembler_.take(tick, assembled(sink)); }
  void use_monitor_of(const SavedModel& saved);
  void take_rows(const RowBatch& batch, const Sink& sink);
  RowAssembler::Sink assembled(const Sink& sink);

  StreamDefinition definition_;
  const Parallel& parallel_;
  RowAssembler assembler_{0, {}};
  CounterRates rates_;
  std::unique_ptr<ModelControl> control_;
  std::unique_ptr<Monitor> monitor_;
  std::unique_ptr<Windows> windows_;
  std::vector<LateReading> late_;
  std::string refusal_;
};

}  // namespace mife
