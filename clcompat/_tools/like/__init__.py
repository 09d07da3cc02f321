"""`--like`: makes the installed devices as limited as a recorded one."""
