"""Parts, costs and schedules: plain Python with no IR in it."""
