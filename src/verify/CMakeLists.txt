tarn_library(verify tarn_sync)
