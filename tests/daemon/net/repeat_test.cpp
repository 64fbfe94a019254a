#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <boost/asio/io_context.hpp>

#include "daemon/net/asio.h"

namespace mife {
namespace {

TEST(Repeat, GoesOnAfterARoundThatThrows) {
  spdlog::set_level(spdlog::level::off);
  asio::io_context context;
  int rounds = 0;
  repeat(context.get_executor(), "a round", std::chrono::milliseconds(1), [&] {
    if (++rounds < 3) throw std::runtime_error("this one");
    context.stop();
  });
  context.run();
  EXPECT_EQ(rounds, 3);
}

}  // namespace
}  // namespace mife
