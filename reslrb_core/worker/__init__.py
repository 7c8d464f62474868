"""The child process that runs a job. `launch` starts it and reads what it writes. Internal."""
