cameo_lib_dep = declare_dependency(dependencies: gst_deps)
cameo_plugin = []
