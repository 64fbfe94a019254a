find_package(Protobuf REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/mife/v1/stream.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/mife/v1/stream.pb.h)
add_custom_command(
  OUTPUT ${generated} ${CMAKE_CURRENT_BINARY_DIR}/mife/v1/stream_pb2.py
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --python_out=. mife/v1/stream.proto
  DEPENDS mife/v1/stream.proto)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(mife_proto ${sources} ${generated})
target_include_directories(mife_proto PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(mife_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mife_proto PUBLIC protobuf::libprotobuf PRIVATE Boost::headers fmt::fmt Threads::Threads)
