#include "daemon/cli/stream_sample.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/http/http_client.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {
namespace {

class StreamSample : public RowSource {
 public:
  StreamSample(const std::string& stream, v1::Sample sample, const std::optional<std::string>& label)
      : name_("stream " + stream), sample_(std::move(sample)), label_name_(label) {
    if (!label && !sample_.label().empty()) label_name_ = sample_.label();
    for (int column = 0; column < sample_.tags_size(); ++column) {
      const std::string& tag = sample_.tags(column);
      if (tag == label_name_) label_column_ = column;
      if (tag == label_name_ || tag == sample_.label()) continue;
      tags_.push_back(tag);
      tag_columns_.push_back(column);
    }
    if (label && !label_column_)
      throw std::runtime_error(
          fmt::format("{}: has no tag {} to take as the label", name_, in_quotes(*label)));
    if (tags_.empty()) throw std::runtime_error(name_ + ": has no tag beside the label");
  }

  const std::string& name() const override { return name_; }
  const std::vector<std::string>& tags() const override { return tags_; }
  const std::optional<std::string>& label_name() const override { return label_name_; }

  bool read(TableChunk& chunk, std::size_t max_rows, Wait /*wait*/) override {
    const RowsView rows{{sample_.values().data(), static_cast<std::size_t>(sample_.values_size())},
                        static_cast<std::size_t>(sample_.tags_size())};
    chunk = {.rows = {.tags = tags_.size()}};
    for (; next_row_ < rows.size() && chunk.rows.size() < max_rows; ++next_row_) {
      for (const std::size_t column : tag_columns_) chunk.rows.values.push_back(rows.at(next_row_, column));
      if (label_column_) chunk.labels.push_back(fmt::format("{}", rows.at(next_row_, *label_column_)));
    }
    return chunk.rows.size() > 0;
  }

 private:
  std::string name_;
  v1::Sample sample_;
  std::optional<std::string> label_name_;
  std::optional<std::size_t> label_column_;
  std::vector<std::string> tags_;
  std::vector<std::size_t> tag_columns_;
  std::size_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> fetch_stream_sample(const Address& http, const std::string& stream,
                                               const std::optional<std::string>& label) {
  check_stream_name(stream);
  v1::Sample sample;
  parse_message(http_request(http, "GET", "/api/v1/streams/" + stream + "/sample"), sample);
  return std::make_unique<StreamSample>(stream, std::move(sample), label);
}

}  // namespace mife
