boxgate_part(evidence USES verdict)
