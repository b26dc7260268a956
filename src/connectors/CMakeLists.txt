tarn_library(connectors tarn_lake tarn_sql ${TARN_iconv} ${TARN_pq} ${TARN_mariadb} ${TARN_ssl} ${TARN_crypto} ${TARN_z}
             ${TARN_simdjson} ${TARN_rdkafka})
