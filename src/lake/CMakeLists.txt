tarn_library(lake tarn_catalog ${TARN_parquet} ${TARN_arrow} ${TARN_zstd})
