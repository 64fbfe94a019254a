#include "daemon/migration/migrating_store.h"

#include "core/support/fields.h"
#include "daemon/migration/version_1.h"

namespace mife {
namespace {

using Converter = StoredBytes (*)(const StoredBytes&);

class MigratingSnapshot : public Snapshot {
 public:
  MigratingSnapshot(std::unique_ptr<Snapshot> stored, Converter from_1)
      : stored_(std::move(stored)), from_1_(from_1) {}

  void draft(const std::function<void(const PieceSink&)>& write) override { stored_->draft(write); }
  void commit() override { stored_->commit(); }
  void discard() override { stored_->discard(); }

  Loaded load(const Reader& read) override {
    return stored_->load([&](const StoredBytes& bytes, std::uint32_t version) {
      read(version == 1 ? from_1_(bytes) : bytes, version);
    });
  }

 private:
  std::unique_ptr<Snapshot> stored_;
  Converter from_1_;
};

class MigratingLog : public Log {
 public:
  MigratingLog(std::unique_ptr<Log> stored, Converter from_1) : stored_(std::move(stored)), from_1_(from_1) {}

  std::uint64_t end() const override { return stored_->end(); }
  void append(std::span<const Record> records) override { stored_->append(records); }
  void trim(std::uint64_t position) override { stored_->trim(position); }
  void trim(Retention retention) override { stored_->trim(retention); }
  std::vector<Damage> take_damage() override { return stored_->take_damage(); }

  std::vector<Record> read(std::uint64_t position) override {
    std::vector<Record> records = stored_->read(position);
    for (Record& record : records) {
      if (record.version <= 1) convert(record);
    }
    return records;
  }

 private:
  // Where damage hides the version, only a record of version 1 will convert. One that is of version 1 and
  // does not becomes bytes that no reader takes, so that it costs that record alone.
  void convert(Record& record) const {
    try {
      const StoredBytes old = StoredBytes::of(record.payload[0].bytes);
      const StoredBytes converted = from_1_(old);
      const auto bytes = std::make_shared<std::string>(converted.size, '\0');
      converted.read(0, *bytes);
      record.payload = {{*bytes, bytes}};
    } catch (const BadState&) {
      if (record.version == 1) record.payload = {{"\xff"}};
    }
  }

  std::unique_ptr<Log> stored_;
  Converter from_1_;
};

class MigratingStore : public Store {
 public:
  explicit MigratingStore(Store& store) : store_(store) {}

  StreamStore open(const std::string& stream, Retention vectors) override {
    StreamStore parts = store_.open(stream, vectors);
    parts.definition =
        std::make_unique<MigratingSnapshot>(std::move(parts.definition), version_1::definition_file);
    parts.checkpoint =
        std::make_unique<MigratingSnapshot>(std::move(parts.checkpoint), version_1::checkpoint_file);
    parts.journal = std::make_unique<MigratingLog>(std::move(parts.journal), version_1::journal_record);
    parts.late = std::make_unique<MigratingLog>(std::move(parts.late), version_1::late_record);
    return parts;
  }

  StreamStore create(const std::string& stream, Retention vectors) override {
    return store_.create(stream, vectors);
  }

 private:
  Store& store_;
};

}  // namespace

std::unique_ptr<Store> with_migration(Store& store) {
  return std::make_unique<MigratingStore>(store);
}

}  // namespace mife
