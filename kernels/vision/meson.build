vision_dep = core_dep
