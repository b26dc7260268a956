tarn_library(load tarn_connectors tarn_sql)
