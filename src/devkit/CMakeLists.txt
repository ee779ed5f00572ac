add_subdirectory(agent)
boxgate_part(devkit USES agent gate fixture)
