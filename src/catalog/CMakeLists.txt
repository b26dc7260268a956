tarn_library(catalog tarn_base)
