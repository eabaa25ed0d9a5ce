cpu_sources += files('survey.cpp')
