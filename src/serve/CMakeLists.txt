tarn_library(serve tarn_sql tarn_connectors ${TARN_ssl} ${TARN_crypto})

# The web page, bundled with its libraries, is a part of the binary.
file(GLOB page_sources CONFIGURE_DEPENDS page/*)
set(page ${CMAKE_CURRENT_BINARY_DIR}/bundle)
add_custom_command(OUTPUT ${page}/licenses.txt
                   COMMAND ${PROJECT_SOURCE_DIR}/dev page ${page}
                   DEPENDS ${page_sources} ${PROJECT_SOURCE_DIR}/tools/environments/page.npm)
set_source_files_properties(http/page_routes.cc PROPERTIES OBJECT_DEPENDS ${page}/licenses.txt
                            COMPILE_DEFINITIONS TARN_PAGE_FOLDER="${page}")
# Optimising its JSON library further takes long and gains nothing.
set_source_files_properties(http/metrics.cc PROPERTIES COMPILE_OPTIONS -O1)
