file(GLOB shared_sources CONFIGURE_DEPENDS *.cc)
list(FILTER shared_sources EXCLUDE REGEX "/main\\.cc$")
add_library(tarn_cli STATIC ${shared_sources})
target_link_libraries(tarn_cli PUBLIC tarn_sql)
set_source_files_properties(program.cc PROPERTIES
                            COMPILE_DEFINITIONS TARN_VERSION="${PROJECT_VERSION}")
# Parsing a few words is not worth the time that these header libraries take to optimise.
set_source_files_properties(command_line.cc config.cc json.cc PROPERTIES COMPILE_OPTIONS -O1)

file(GLOB engine_sources CONFIGURE_DEPENDS engine/*.cc)
add_executable(tarn-engine ${engine_sources})
target_link_libraries(tarn-engine PRIVATE tarn_cli tarn_verify tarn_sync)
set_target_properties(tarn-engine PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tarn)

# This one must start at once, so it never links Arrow.
file(GLOB query_sources CONFIGURE_DEPENDS query/*.cc)
add_executable(tarn main.cc ${query_sources})
target_link_libraries(tarn PRIVATE tarn_cli)
