tarn_library(lake tarn_catalog ${TARN_parquet} ${TARN_arrow} ${TARN_zstd})
set_source_files_properties(gather.cc scatter.cc parquet/encodings.cc parquet/flat_column.cc
                            PROPERTIES COMPILE_OPTIONS -O3)
