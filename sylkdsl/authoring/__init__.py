"""Help with writing a spec: starting, importing, showing, comparing and compiling one."""
