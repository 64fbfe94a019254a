find_package(absl REQUIRED)
find_package(Boost REQUIRED COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_library(isal isal REQUIRED)
find_library(mosquitto mosquitto REQUIRED)
find_library(nats nats REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_library(systemd systemd REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^main\\.cpp$")
add_library(mife_daemon ${sources})
compile_in_batches(mife_daemon
  alone "http_poster"
  sockets "^(net|server)/|_session|http_text|worker_pool"
  cold_reports "^(web|cluster|migration)/|^cli/(alarms|command_line|demo|inspect|late|model|selection_report|serve|status)"
  outputs "^(outputs|mqtt)/"
  stream "^(stream|store)/"
  formats ".")
target_compile_definitions(mife_daemon PRIVATE MIFE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mife_daemon
  PUBLIC absl::flat_hash_map mife_config mife_core mife_proto
  PRIVATE absl::strings absl::time Boost::url CLI11::CLI11 FastFloat::fast_float fmt::fmt ${isal}
          nlohmann_json::nlohmann_json ${mosquitto} ${nats} OpenSSL::Crypto ${systemd}
          simdjson::simdjson spdlog::spdlog Threads::Threads ZLIB::ZLIB)

# The status page's files, as C++ strings.
find_path(dygraphs dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)
file(GLOB page_files CONFIGURE_DEPENDS web/page/*)
foreach(path ${page_files} ${dygraphs}/dygraph.min.js ${dygraphs}/dygraph.min.css)
  get_filename_component(name ${path} NAME)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND page_strings "{\"${name}\", \"${bytes}\"sv},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()
file(CONFIGURE OUTPUT page_files.inc CONTENT "@page_strings@" @ONLY)
target_include_directories(mife_daemon SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(mife main.cpp)
target_link_libraries(mife PRIVATE mife_daemon)
