#include "daemon/cli/stream_sample.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/cli/terminal.h"
#include "daemon/net/http_client.h"
#include "daemon/table/column_choice.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {
namespace {

ColumnChoice choose(const v1::Sample& sample, const std::optional<std::string>& label) {
  const std::vector<std::string> names(sample.tags().begin(), sample.tags().end());
  std::vector<std::string> projected = names;
  std::erase(projected, sample.label());
  return {names, projected, label};
}

class StreamSample : public RowSource {
 public:
  StreamSample(std::string name, v1::Sample sample, const std::optional<std::string>& label)
      : name_(std::move(name)),
        sample_(std::move(sample)),
        label_name_(label || sample_.label().empty() ? label : sample_.label()),
        choice_(choose(sample_, label_name_)) {}

  const std::string& name() const override { return name_; }
  const std::vector<std::string>& tags() const override { return choice_.tags; }
  const std::optional<std::string>& label_name() const override { return label_name_; }

  bool read(TableChunk& chunk, std::size_t max_rows, Wait /*wait*/) override {
    const RowsView rows{{sample_.values().data(), static_cast<std::size_t>(sample_.values_size())},
                        static_cast<std::size_t>(sample_.tags_size())};
    chunk = {.rows = {.tags = choice_.tags.size()}};
    for (; next_row_ < rows.size() && chunk.rows.size() < max_rows; ++next_row_)
      choice_.append_row(rows.row(next_row_), chunk);
    return chunk.rows.size() > 0;
  }

 private:
  std::string name_;
  v1::Sample sample_;
  std::optional<std::string> label_name_;
  ColumnChoice choice_;
  std::size_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> fetch_stream_sample(const Remote& http, const std::string& stream,
                                               const std::optional<std::string>& label) {
  check_stream_name(stream);
  v1::Sample sample;
  parse_message(http_request(http, "GET", "/api/v1/streams/" + stream + "/sample"), sample);
  if (label && *label != sample.label()) {
    tell(fmt::format(
        "{} is not the label in the stream's settings, so the sample may count a held value many times, and "
        "lose the order that shows which slow tags follow it by chance. Set label: there, or give a file",
        in_quotes(*label)));
  }
  try {
    return std::make_unique<StreamSample>("stream " + stream, std::move(sample), label);
  } catch (const std::invalid_argument& problem) {
    throw std::runtime_error(fmt::format("stream {}: {}", stream, problem.what()));
  }
}

}  // namespace mife
