tarn_library(sync tarn_connectors tarn_lake tarn_sql)
