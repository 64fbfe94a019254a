# Compiles a target's sources in batches, since parsing the same headers again is most of a build's time. So two
# files of a batch cannot use one private name for two things. -DMIFE_BATCHES=OFF compiles each file alone.
#
# After the target come pairs of a batch's name and a pattern. A source joins the first batch that its path
# matches. "alone" is no batch, and one named "cold_..." is off the path of the data, so it is optimised less.
function(compile_in_batches target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MIFE_BATCHES} UNITY_BUILD_MODE GROUP)
  get_target_property(left ${target} SOURCES)
  while(ARGN)
    list(POP_FRONT ARGN name pattern)
    set(batch ${left})
    list(FILTER batch INCLUDE REGEX "${pattern}")
    list(FILTER left EXCLUDE REGEX "${pattern}")
    if(NOT name STREQUAL "alone")
      set_source_files_properties(${batch} PROPERTIES UNITY_GROUP ${name})
    endif()
    if(name MATCHES "^cold_")
      set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${name}_cxx.cxx
                                  PROPERTIES COMPILE_OPTIONS -O1)
    endif()
  endwhile()
endfunction()
