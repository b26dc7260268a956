tarn_library(connectors tarn_lake)
