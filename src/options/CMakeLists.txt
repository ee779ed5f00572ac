boxgate_part(options USES base kernels)
