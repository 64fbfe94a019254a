#include "daemon/migration/version_1.h"

#include <algorithm>

#include "daemon/migration/layout.h"

namespace mife::version_1 {
namespace {

const Layout u8 = integer(1);
const Layout u32 = integer(4);
const Layout u64 = integer(8);
const Layout text = packed(1);
const Layout list32 = packed(4);
const Layout list64 = packed(8);

// Its rows were padded to a stride.
const Layout matrix = nested([](Source& in, Message& out) {
  const std::uint64_t rows = in.number();
  const std::uint64_t columns = in.number();
  const std::uint64_t stride = in.number();
  Fields::require(columns <= stride && rows < UINT16_MAX && in.number() == rows * stride);
  out.integer(1, rows);
  out.integer(2, columns);
  for (std::uint64_t row = 0; row < rows; ++row) {
    out.bytes(3, columns * sizeof(float), in.pass(columns, sizeof(float)));
    in.pass(stride - columns, sizeof(float));
  }
});

const Layout row_batch = group({u64, list64, list64, u8});
const Layout packed_rows = nested([](Source& in, Message& out) {
  const std::uint64_t tags = in.number();
  const std::uint64_t values = in.number();
  Fields::require(tags == 0 ? values == 0 : tags <= UINT16_MAX && values % tags == 0);
  out.integer(1, tags);
  out.integer(2, values / std::max<std::uint64_t>(tags, 1));
  for (std::uint64_t first = 0; first < values; first += tags)
    out.bytes(3, tags * sizeof(double), in.pass(tags, sizeof(double)));
  in.pass(in.number(), sizeof(std::int64_t));  // Such rows have no times,
  in.flag();                                   // of their own or otherwise.
});
const Layout history_sample = group({u64, packed_rows, list64, real, u64});
const Layout model_settings =
    group({u8, u64, group({u8, u64}), real, u64, maybe(u64), maybe(u64), real, u8, u8});
const Layout assembly_settings = group({u64, u64, u64, u64, u64});
const Layout score_table = group({list(group({real, real, list32, list32, u8}))});
const Layout model = group({maybe(score_table), matrix, group({matrix, matrix}), list64});
const Layout saved_model = group({u8, list(text), list(text), model});
const Layout definition =
    group({list(text), maybe(text), list(text), model_settings, assembly_settings, u8, maybe(saved_model)});
const Layout run = group({text, u64});
const Layout run_table = group({u64, list(group({run, group({u64, u64})}))});

// An entry of a map, under its own start.
const Layout open_row = nested([](Source& in, Message& out) {
  static const Layout row = group({u64, u64, u64, list(group({u32, u32, u64, real}))});
  out.integer(1, Source(in).number());
  row(in, 2, out);
});
const Layout sources = group({list(group({group({text, u8, u64, u64, u64, u64}), u8, u8, u64, u64})),
                              list(group({u32, u64, u64, u8})), u64});
const Layout assembler =
    group({assembly_settings, list(group({real, u64, u32})), sources, group({u64, u64, u64, list(open_row)}),
           u64, u64, u8, u64, u64, u8, u64, u64, u64, u64, real, real});

// What the layout of a learner depends on.
struct Shape {
  enum Method : std::uint8_t { mi, mife, mipca, pca };
  std::uint64_t tags;
  Method method;

  // At the start of a live model.
  static Shape of(Source in) {
    const Shape shape{in.number(), static_cast<Method>(in.number(1))};
    Fields::require(shape.tags <= 10'000);
    return shape;
  }
};

// Of the bins, the matrix and the tables of joint counts, only the matrix is still needed.
Layout mutual_information(const Shape& shape) {
  return nested([shape](Source& in, Message& out) {
    Message dropped;
    read_members(in, dropped, {list(group({list64, list64, u8})), list64, real});
    const std::uint64_t size = in.number();
    Fields::require(size <= shape.tags && in.number() == size);
    const std::uint64_t stride = in.number();
    Fields::require(size <= stride && in.number() == size * stride);
    out.integer(1, size);
    for (std::uint64_t row = 0; row < size; ++row) {
      out.bytes(2, (row + 1) * sizeof(float), in.pass(row + 1, sizeof(float)));
      in.pass(stride - row - 1, sizeof(float));
    }
    for (std::uint64_t first = 0; first < shape.tags; first += 32) list32(in, 4, dropped);
    list(group({u64, list64}))(in, 5, dropped);
  });
}

Layout learner(const Shape& shape) {
  return nested([shape](Source& in, Message& out) {
    Message method;
    history_sample(in, 1, out);
    if (shape.method != Shape::mi) group({list64, list64, list64})(in, 3, method);
    if (shape.method == Shape::mi || shape.method == Shape::mipca) {
      mutual_information(shape)(in, 2, method);
    } else {
      matrix(in, 4, method);
    }
    group({matrix, u64})(in, 1, method);
    maybe(score_table)(in, 3, out);
    if (in.flag()) read_members(in, method, {matrix, matrix}, 5);
    out.message(2, std::move(method));
  });
}

// What is now one state.
struct Flags {
  enum Phase : std::uint8_t { provisional, following, settled };
  Phase phase = provisional;
  bool at_rest = false;
  bool has_rested = false;
  bool is_anchor_firm = false;
  bool is_frozen = false;
  bool is_withheld = false;
  bool has_drifted = false;
  bool has_model = false;
  std::uint64_t drift_bits = 0;
  Message progress;
  Message anchored;

  Message life() && {
    Message life;
    life.integer(1, is_frozen ? 1 : 0);
    life.fixed(2, drift_bits);
    life.integer(3, has_drifted ? 2 : is_withheld && phase == settled ? 1 : 0);
    if (!has_model || phase == settled) {
      life.message(!has_model       ? 10
                   : is_anchor_firm ? 14
                                    : 13,
                   has_model && is_anchor_firm ? std::move(anchored) : Message());
      return life;
    }
    Message stage;
    stage.integer(1, at_rest ? 2 : (phase == provisional ? has_rested : is_withheld) ? 1 : 0);
    stage.message(2, std::move(progress));
    life.message(phase == provisional ? 11 : 12, std::move(stage));
    return life;
  }
};

const Layout live_model = nested([](Source& in, Message& out) {
  const Shape shape = Shape::of(in);
  read_members(in, out,
               {u64, model_settings, group({u64, row_batch, list64, text, u64, real, u8, list64, u64})});
  Flags flags{static_cast<Flags::Phase>(in.number(1)), in.flag(), in.flag()};
  u64(in, 4, out);
  read_members(in, flags.progress, {u64, u64});
  maybe(u64)(in, 5, out);
  flags.is_anchor_firm = in.flag();
  read_members(in, out, {matrix, list64, u64, u64, u64}, 6);
  in.pass(8 + 1 + 1, 1);  // The width, `provisional` and `settled`, which follow from the rest.
  for (bool* flag : {&flags.is_frozen, &flags.is_withheld, &flags.has_drifted}) *flag = in.flag();
  flags.drift_bits = in.number();
  maybe(learner(shape))(in, 11, out);
  maybe(group({packed_rows, matrix, list64, matrix, maybe(score_table)}))(in, 1, flags.anchored);
  flags.has_model = in.flag();
  if (flags.has_model) model(in, 13, out);
  out.message(12, std::move(flags).life());
});

bool has_label(Source at_definition) {
  Message columns;
  list(text)(at_definition, 1, columns);
  return at_definition.flag();
}

const Layout pipeline = nested([](Source& in, Message& out) {
  std::vector<Layout> windows{group({list(group({real, u64, u64})), list64}), row_batch, u64};
  if (has_label(in)) windows.push_back(history_sample);
  const Layout rates = group({list(group({u64, real, real, real, real})), u64, u64});
  const Layout control = group({live_model, list(group({u64, u64, u64, u8, maybe(model)}))});
  read_members(in, out, {definition, assembler, rates, control, group(windows)});
});

// By the event's kind.
const std::vector<Layout> events{nested([](Source& in, Message& out) {
                                   u64(in, 1, out);
                                   read_members(in, out, {list64, u8}, 3);
                                   list64(in, 2, out);
                                 }),
                                 group({}),
                                 group({model_settings, assembly_settings, maybe(saved_model)}),
                                 group({definition}),
                                 group({u64, list(text)}),
                                 group({text, u8, u64, list32, list64, list64}),
                                 group({text, u64, u8}),
                                 group({u64, u8}),
                                 group({u8, u64, maybe(saved_model)})};

void event(Source& in, int /*number*/, Message& out) {
  const std::uint64_t kind = in.number(1);
  Fields::require(kind < events.size());
  events[kind](in, 10 + static_cast<int>(kind), out);
}

StoredBytes convert(const StoredBytes& stored, const std::vector<Layout>& members) {
  Source in(stored);
  Message out;
  read_members(in, out, members);
  Fields::require(in.is_at_end());
  return std::move(out).finish();
}

}  // namespace

StoredBytes definition_file(const StoredBytes& stored) {
  return convert(stored, {definition, u64, u64, u64, run_table});
}

StoredBytes checkpoint_file(const StoredBytes& stored) {
  return convert(stored, {group({u64, u64, u64, u64, pipeline}), run_table});
}

StoredBytes journal_record(const StoredBytes& stored) {
  return convert(stored, {u64, run, u64, event});
}

StoredBytes late_record(const StoredBytes& stored) {
  return convert(stored, {list(group({text, text, u64, real, u8}))});
}

}  // namespace mife::version_1
