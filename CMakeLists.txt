cmake_minimum_required(VERSION 3.28)
project(tarn VERSION 0.1.0 LANGUAGES CXX)

option(TARN_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Assertions stay on: a stopped sync is better than a wrong lake.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

find_package(Threads REQUIRED)
find_path(TARN_DEPS_INCLUDE parquet/metadata.h REQUIRED)
include_directories(SYSTEM ${TARN_DEPS_INCLUDE})
include_directories(src)
foreach(library IN ITEMS arrow aws-cpp-sdk-core aws-cpp-sdk-s3 aws-crt-cpp crypto curl iconv mariadb
                         parquet pq rdkafka simdjson sqlite3 ssl z zstd)
  find_library(TARN_${library} ${library} PATH_SUFFIXES ${library} REQUIRED)
endforeach()

# Makes the library tarn_<name> from every source file in the calling folder and below.
function(tarn_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(tarn_${name} STATIC ${sources})
  target_link_libraries(tarn_${name} PUBLIC ${ARGN})
endfunction()

# Each folder may use only those before it.
foreach(folder IN ITEMS aws base catalog sql lake connectors sync verify view load push serve cli)
  add_subdirectory(src/${folder})
endforeach()

add_subdirectory(packaging)

# Only `./dev bench kafka` builds it.
add_executable(kafka_drain EXCLUDE_FROM_ALL bench/kafka_drain.cc)
target_link_libraries(kafka_drain PRIVATE ${TARN_rdkafka})
set_target_properties(kafka_drain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)

if(TARN_TESTS)
  add_subdirectory(tests)
endif()
