find_package(GTest REQUIRED)
find_package(hwy REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(mife_tests ${sources})
target_link_libraries(mife_tests PRIVATE mife_daemon fmt::fmt GTest::gmock_main hwy::hwy)
target_compile_definitions(mife_tests PRIVATE MIFE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(mife_tests PRIVATE -O1)  # The tests' own code compiles twice as fast so.
gtest_discover_tests(mife_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

if(NOT MIFE_SANITIZE)
  add_executable(mife_bench bench/time_core.cpp)
  target_link_libraries(mife_bench PRIVATE mife_config fmt::fmt)
endif()
