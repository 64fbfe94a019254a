find_package(Boost REQUIRED COMPONENTS url)
find_package(OpenSSL REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mife_config ${sources})
compile_in_batches(mife_config cold_settings ".")
target_link_libraries(mife_config PUBLIC mife_core mife_proto PRIVATE Boost::url fmt::fmt yaml-cpp OpenSSL::Crypto ZLIB::ZLIB)
