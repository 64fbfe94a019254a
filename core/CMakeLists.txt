find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(mife_core ${sources})
add_library(mife::core ALIAS mife_core)
target_include_directories(mife_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_features(mife_core PUBLIC cxx_std_20)
target_link_libraries(mife_core PUBLIC Boost::headers PRIVATE Eigen3::Eigen fmt::fmt hwy::hwy hwy::hwy_contrib)

# The kernels keep vectors in arrays, which vectors of no fixed size do not allow. Arm uses NEON.
target_compile_definitions(mife_core PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
