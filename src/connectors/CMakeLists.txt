tarn_library(connectors tarn_lake ${TARN_pq})
