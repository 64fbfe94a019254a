find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_library(isal isal REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(mife_daemon ${sources})
target_compile_definitions(mife_daemon PRIVATE MIFE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mife_daemon
  PUBLIC mife_config mife_core mife_proto
  PRIVATE absl::strings absl::time Boost::headers CLI11::CLI11 FastFloat::fast_float fmt::fmt ${isal}
          nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads)

add_executable(mife main.cpp)
target_link_libraries(mife PRIVATE mife_daemon)
