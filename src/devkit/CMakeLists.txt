boxgate_part(devkit USES agent gate fixture)
