tarn_library(view tarn_verify)
# Planning is quick as it is, and JSON's templates are slow to optimise.
file(GLOB planner_sources planner/*.cc)
set_source_files_properties(plan.cc ${planner_sources} PROPERTIES COMPILE_OPTIONS -O1)
