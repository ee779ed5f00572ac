boxgate_part(host USES base kernels)
