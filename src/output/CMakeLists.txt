boxgate_part(output USES fixture)
