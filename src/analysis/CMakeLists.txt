boxgate_part(analysis USES evidence trace)
