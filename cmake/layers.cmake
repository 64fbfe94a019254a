# Fails if a file includes one that is not below it. Run as: cmake -P cmake/layers.cmake
#
# A folder may include only itself and those on later lines. Every folder must be named.
cmake_minimum_required(VERSION 3.25)
set(layers
  "daemon"
  "daemon/cli"
  "daemon/server"
  "daemon/web daemon/cluster daemon/migration"
  "daemon/inputs/native daemon/inputs/influx daemon/inputs/mqtt daemon/outputs/native"
  "daemon/outputs/mqtt daemon/outputs/influx daemon/outputs/webhook"
  "daemon/outputs"
  "daemon/stream"
  "daemon/stream/worker"
  "daemon/stream/input daemon/stream/logs"
  "daemon/store daemon/net daemon/mqtt daemon/table"
  "daemon/base"
  "config"
  "proto"
  "core/projection"
  "core/methods core/selection core/assembly core/buffer"
  "core/scores core/dimension core/monitor"
  "core/mi"
  "core/linalg core/rows"
  "core/support")

set(depth 0)
foreach(layer IN LISTS layers)
  separate_arguments(layer)
  foreach(folder IN LISTS layer)
    set(depth_of_${folder} ${depth})
  endforeach()
  math(EXPR depth "${depth} + 1")
endforeach()

function(folder_of path result)
  cmake_path(GET path PARENT_PATH folder)
  string(REGEX REPLACE "^proto/.*" "proto" folder "${folder}")
  if(NOT DEFINED depth_of_${folder})
    message(FATAL_ERROR "${folder} is in no layer. Add it to cmake/layers.cmake")
  endif()
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

if(NOT root)
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
endif()
foreach(top core proto config daemon)
  file(GLOB_RECURSE files RELATIVE ${root} ${root}/${top}/*.h ${root}/${top}/*.cpp)
  foreach(file IN LISTS files)
    folder_of(${file} own)
    file(STRINGS ${root}/${file} lines REGEX "^#include [\"<](core|proto|config|daemon)/")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "^#include .([^\">]*).*" "\\1" included "${line}")
      folder_of(${included} other)
      # Only the wiring knows of older formats, and the protocol needs no core.
      if(NOT other STREQUAL own AND (NOT depth_of_${other} GREATER depth_of_${own} OR own STREQUAL "proto" OR
                                     (other STREQUAL "daemon/migration" AND NOT own STREQUAL "daemon/server")))
        message(SEND_ERROR "${file} includes ${included}, but ${other} is not below ${own}")
      endif()
    endforeach()
  endforeach()
endforeach()
