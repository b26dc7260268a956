file(GLOB shared_sources CONFIGURE_DEPENDS *.cc fasttransfer/*.cc)
list(FILTER shared_sources EXCLUDE REGEX "/(main|lazy_sqlite)\\.cc$")
add_library(tarn_cli STATIC ${shared_sources})
target_link_libraries(tarn_cli PUBLIC tarn_sql)
set_source_files_properties(program.cc PROPERTIES
                            COMPILE_DEFINITIONS TARN_VERSION="${PROJECT_VERSION}")
# Parsing a few words is not worth the time that these header libraries take to optimise.
set_source_files_properties(command_line.cc config.cc json.cc table_origin.cc
                            PROPERTIES COMPILE_OPTIONS -O1)

file(GLOB query_sources CONFIGURE_DEPENDS query/*.cc)
add_library(tarn_cli_query STATIC ${query_sources})
target_link_libraries(tarn_cli_query PUBLIC tarn_cli)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS engine/*.cc)
add_executable(tarn-engine ${engine_sources})
target_link_libraries(tarn-engine PRIVATE tarn_cli_query tarn_serve tarn_push tarn_load tarn_view tarn_verify tarn_sync)
# The loader tries 140 libraries in order for each of 45,000 symbols. Those that define most go first.
target_link_options(tarn-engine PRIVATE
                    LINKER:--push-state,--no-as-needed,-lstdc++,${TARN_arrow},${TARN_parquet},--pop-state)

# It must use nothing that needs Arrow or a source's library, so that the linker leaves those out.
add_executable(tarn-push push/main.cc engine/deliveries.cc engine/job.cc engine/progress_bar.cc
                         engine/pushes.cc)
target_link_libraries(tarn-push PRIVATE tarn_cli tarn_push)
add_dependencies(tarn-engine tarn-push)
set_target_properties(tarn-engine tarn-push PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tarn)

# This one must start at once, so it never links Arrow, and loads even SQLite only on demand.
add_executable(tarn main.cc lazy_sqlite.cc)
target_link_libraries(tarn PRIVATE tarn_cli_query)
target_link_options(tarn PRIVATE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
set_source_files_properties(lazy_sqlite.cc PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
