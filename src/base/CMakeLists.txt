find_library(TARN_xxhash libxxhash.a REQUIRED)
tarn_library(base ${TARN_sqlite3} ${TARN_xxhash} Threads::Threads ${CMAKE_DL_LIBS})
