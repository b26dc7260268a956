tarn_library(serve tarn_sql tarn_connectors ${TARN_ssl} ${TARN_crypto})
