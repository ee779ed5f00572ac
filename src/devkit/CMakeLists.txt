boxgate_part(devkit USES gate fixture)
