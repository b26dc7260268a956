# Both programs load it on demand, so that `tarn` starts without the AWS SDK.
add_library(tarn-aws MODULE module.cc http_clients.cc)
target_link_libraries(tarn-aws PRIVATE ${TARN_aws-cpp-sdk-core} ${TARN_aws-crt-cpp} ${TARN_curl})
set_target_properties(tarn-aws PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tarn)
