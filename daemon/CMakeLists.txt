find_package(absl REQUIRED)
find_package(Boost REQUIRED COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_library(isal isal REQUIRED)
find_library(mosquitto mosquitto REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(mife_daemon ${sources})
target_compile_definitions(mife_daemon PRIVATE MIFE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mife_daemon
  PUBLIC absl::flat_hash_map mife_config mife_core mife_proto
  PRIVATE absl::strings absl::time Boost::url CLI11::CLI11 FastFloat::fast_float fmt::fmt ${isal}
          nlohmann_json::nlohmann_json ${mosquitto} simdjson::simdjson spdlog::spdlog Threads::Threads ZLIB::ZLIB)

add_executable(mife main.cpp)
target_link_libraries(mife PRIVATE mife_daemon)
