tarn_library(sql tarn_catalog)

# A copy of DuckDB that loads ten times as fast. driver.cc looks for it here, and
# stands in for one of its functions.
set(replaced duckdb_destroy_result)
target_link_options(tarn_sql INTERFACE LINKER:--export-dynamic-symbol=${replaced})
find_library(TARN_duckdb duckdb REQUIRED)
add_executable(prebind ${PROJECT_SOURCE_DIR}/tools/prebind/prebind.cc)
set_target_properties(prebind PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
set(folder ${PROJECT_BINARY_DIR}/libexec/tarn)
file(MAKE_DIRECTORY ${folder})
add_custom_command(OUTPUT ${folder}/libduckdb.so
                   COMMAND prebind ${TARN_duckdb} ${folder}/libduckdb.so duckdb ${replaced}
                   DEPENDS prebind ${TARN_duckdb})
add_custom_target(prebound_duckdb DEPENDS ${folder}/libduckdb.so)
add_dependencies(tarn_sql prebound_duckdb)

# How DuckDB reads s3://. s3_access.cc loads it from here.
get_filename_component(prefix ${TARN_duckdb}/../.. ABSOLUTE)
file(GLOB httpfs ${prefix}/duckdb/extensions/*/*/httpfs.duckdb_extension)
file(CREATE_LINK ${httpfs} ${folder}/httpfs.duckdb_extension SYMBOLIC)
