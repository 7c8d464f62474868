"""Starting, watching and stopping a worker. Internal; it loads no Mitsuba."""
