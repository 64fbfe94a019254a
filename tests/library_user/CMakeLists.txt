# A project of someone else's that uses the core: installed, or fetched from MIFE_URL.
cmake_minimum_required(VERSION 3.25)
project(user CXX)

if(MIFE_URL)
  include(FetchContent)
  FetchContent_Declare(mife GIT_REPOSITORY ${MIFE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(mife)
else()
  find_package(mife 0.1 REQUIRED)
endif()

add_executable(user main.cpp)
target_link_libraries(user PRIVATE mife::core)
