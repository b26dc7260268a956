tarn_library(sql tarn_catalog)
