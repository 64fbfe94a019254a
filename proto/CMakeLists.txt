find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Protobuf REQUIRED)

foreach(schema mife/v1/model mife/v1/stream sparkplug/payload)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${schema})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}_pb2.py
    COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --python_out=. ${schema}.proto
    DEPENDS ${schema}.proto)
  list(APPEND generated ${stem}.pb.cc ${stem}.pb.h)
endforeach()

# The daemon needs no classes for its stored state. The tests read it with these.
add_custom_command(
  OUTPUT mife/state_pb2.py
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --python_out=. mife/state.proto
  DEPENDS mife/state.proto)
list(APPEND generated mife/state_pb2.py)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(mife_proto ${sources} ${generated})
compile_in_batches(mife_proto alone "\\.pb\\.cc$" rest "\\.cpp$")
target_include_directories(mife_proto PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(mife_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mife_proto PUBLIC protobuf::libprotobuf PRIVATE Boost::headers fmt::fmt
  nlohmann_json::nlohmann_json OpenSSL::SSL Threads::Threads)
