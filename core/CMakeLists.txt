find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
add_library(mife_core ${sources})
# Highway compiles a kernel's file once for each instruction set, and Eigen is a batch's worth by itself.
compile_in_batches(mife_core
  alone "_kernel|binning|product|residual_model|score_table|share_entropy|dense"
  model "^(projection|methods|scores)/"
  monitor "^monitor/"
  rest ".")
add_library(mife::core ALIAS mife_core)
target_include_directories(mife_core PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/mife>)
target_compile_features(mife_core PUBLIC cxx_std_20)
target_link_libraries(mife_core PUBLIC Boost::headers
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> fmt::fmt hwy::hwy hwy::hwy_contrib)

# The kernels keep vectors in arrays, which vectors of no fixed size do not allow. Arm uses NEON.
target_compile_definitions(mife_core PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mife)
set_target_properties(mife_core PROPERTIES EXPORT_NAME core)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(mife-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS mife_core EXPORT mife-targets COMPONENT core)
install(DIRECTORY . DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mife/core COMPONENT core FILES_MATCHING PATTERN *.h)
install(EXPORT mife-targets NAMESPACE mife:: DESTINATION ${package_dir} COMPONENT core)
install(FILES mife-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/mife-config-version.cmake DESTINATION ${package_dir}
  COMPONENT core)
